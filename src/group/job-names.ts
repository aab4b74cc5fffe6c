/** How extraction names the step that failed: below its error, or first if it printed none. */
const STEP = /\nStep: (.{1,300})$|^Step (.{1,300}) failed(?:\n|$)/;
/** A banner with the list that stood below it. */
const LIST = /^[^\n]{0,60}\b(?:failed (?:tests|checks|steps|targets)|(?:tests|checks|steps|targets) failed): (.+)/is;
const SCRIPT = /(?<![\w.-])[\w.-]{1,100}\.(?:sh|bash|py)\b/g;
const MAX_NAMES = 4;

/**
 * Splits a job's error into its prose and the names of the steps, checks and scripts that failed. Words leave such names
 * out, as they do generated ones, yet they are often all that tells one job error from the next.
 */
export function splitJobError(message: string): { prose: string; names: string | null } {
  const [stepLine = '', after, alone] = STEP.exec(message) ?? [];
  const prose = stepLine ? message.replace(stepLine, '') : message;
  const listed = LIST.exec(prose)?.[1]
    ?.split('\n', MAX_NAMES)
    .map((item) => item.slice(item.lastIndexOf('/') + 1));
  const scripts = listed ?? prose.match(SCRIPT)?.filter((name) => !/\d{3}/.test(name)) ?? [];
  const names = [...new Set([after ?? alone ?? [], scripts].flat())].slice(0, MAX_NAMES);
  // Jobs for different versions run the same step.
  return {
    prose,
    names:
      names
        .join(' ')
        .replace(/[\d/]+/g, '')
        .slice(0, 300)
        .toWellFormed() || null,
  };
}
