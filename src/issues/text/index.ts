export { renderAdoptionComment, renderStateComment, type StateChange } from './comments.js';
export { labelCommands, renderIssue } from './issue.js';
export type { TextOptions } from './options.js';
export { refreshBody } from './refresh.js';
