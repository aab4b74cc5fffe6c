/** A pattern that matches exactly this text, in JavaScript and in Postgres. */
export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
