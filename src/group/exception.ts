/** An exception of the JVM, as Surefire and Gradle report it. */
export type Thrown = {
  /** The innermost class that its heading names, without the package: wrappers differ from caller to caller. */
  type: string;
  /** The platform defines it, so it says little by itself. */
  isStandard: boolean;
  /** What follows that class. */
  text: string;
  /** `Class.method` of the first frames. */
  functions: string[];
};

/** Two packages at least, which no Go type has. */
const CLASS =
  /\b((?:[a-z]\w{0,40}\.){2,12})((?:[A-Z]\w{0,60}\$)?\w{0,80}(?:Exception|Error|Failure|Throwable))\b\)?:?/g;
const FRAME = /^\s*at (?:[\w$/]+\.)*([\w$]+\.[\w$<>]+)\(/gm;
/** What stands between an exception and the one that it wraps. */
const WRAPPING = /^[\sA-Z_(]*$|: (?:[A-Z_]+ )?$/;
const MAX_HEADING = 1000;
/** An error code may come before the class. */
const MAX_PREFIX = 40;
const FRAMES = 2;

export function readThrown(message: string): Thrown | null {
  const end = message.search(FRAME);
  const heading = message.slice(0, end === -1 ? MAX_HEADING : Math.min(end, MAX_HEADING));
  const classes = [...heading.matchAll(CLASS)];
  const [outermost] = classes;
  if (!outermost || outermost.index > MAX_PREFIX) return null;
  // A class that a sentence mentions is not one that was wrapped.
  let innermost = outermost;
  for (const next of isAssertion(outermost[2] ?? '') ? [] : classes.slice(1)) {
    if (!WRAPPING.test(heading.slice(innermost.index + innermost[0].length, next.index))) break;
    innermost = next;
  }
  const [whole, pack = '', type = ''] = innermost;
  return {
    type,
    isStandard: /^javax?\./.test(pack),
    text: heading.slice(innermost.index + whole.length).trim(),
    functions: [...message.slice(0, 4 * MAX_HEADING).matchAll(FRAME)].slice(0, FRAMES).map(([, name = '']) => name),
  };
}

export const isAssertion = (type: string): boolean => /Assert|Comparison|Failure$/.test(type);
