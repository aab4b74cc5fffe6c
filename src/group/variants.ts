/** What a runner appends for one case of a parameterised test: `[0]`, `[sqlite]`, `(String)[2]`, GoogleTest's `/3`. */
const PARAMETERS = /^([^\s[({]+)(?:[[({].*|\/\d+)$/s;
const TAG = /\[(?![^[\]]{0,200}: )[^[\]]{0,200}\]/g;
/** A table's rows are named by their values. */
const VALUES = /\d+|"[^"]*"|'[^']*'|\[[^\]]*\]/g;

/** Tags such as `[Conformance]` come and go. `[Driver: nfs]` is a parameter, and stays. */
export function withoutTags(name: string): string {
  if (!name.includes(' ')) return name;
  return (
    name
      .replace(TAG, ' ')
      .replace(/\s{2,}|[\t\n]/g, ' ')
      .trim() || name
  );
}

/** The name of the one test that a runner ran with several parameters. A sentence is left as it is. */
export function withoutParameters(name: string): string {
  return name.replace(PARAMETERS, '$1');
}

/** What tests that may be rows of one table have in common. Subtests may as well be unrelated, so this alone joins nothing. */
export function tableOf(name: string): string {
  const test = withoutParameters(name);
  return test.includes(' ') ? test.replace(VALUES, '') : test.replace(/\/.*/s, '');
}

/**
 * The class that a test's class inherits it from, by the functions on its stack. A test that hands its work to another
 * thread is not on the stack itself, and then the outermost class of tests there stands for it.
 */
export function baseClassOf(name: string, suite: string | null, callers: readonly string[]): string | null {
  const frames = callers.flatMap((caller) => {
    const [owner = '', method] = caller.split('.');
    return method ? { owner: owner.replace(/\$.*/, ''), methods: method.split('$') } : [];
  });
  const test = withoutParameters(name);
  const declaring =
    frames.find(({ methods }) => methods.includes(test)) ??
    frames.findLast(({ owner }) => /^Abstract|(?:Tests?|Base|Suite|Spec)$/.test(owner));
  return declaring && suite && !test.includes(' ') ? declaring.owner : null;
}
