import picomatch from 'picomatch';

/** Whether the name of a job or a workflow matches one of the globs, and none of those that start with `!`. */
export function globMatcher(globs: string[]): (name: string) => boolean {
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const matches = picomatch(
    globs.filter((glob) => !glob.startsWith('!')),
    { ignore },
  );
  return (name) => matches(name);
}
