import picomatch from 'picomatch';

/** Whether a workflow's file matches one of the globs, and none of those that start with `!`. */
export function workflowMatcher(globs: string[]): (file: string) => boolean {
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const matches = picomatch(
    globs.filter((glob) => !glob.startsWith('!')),
    { ignore },
  );
  return (file) => matches(file);
}
