import { isFrame, isOwnFrame, PYTHON_CHAIN } from '../extract/stack-frames.js';

/** The innermost exception of a chain, or a Rust panic. Its wrappers differ from caller to caller. */
export type Thrown = {
  /** Its class, without the package. */
  type: string;
  /** The platform defines it, so it says little by itself. */
  isStandard: boolean;
  /** The first line of what follows the class, with the second if it only introduces that. */
  text: string;
  /** The project's functions on its stack, innermost first, as `Class.method` where the stack has classes. */
  functions: string[];
  /** The same of the outermost exception, whose stack leads up to the test. */
  callers: string[];
  /** The headings of the whole chain. */
  headings: string;
};

type Link = { type: string; pack: string; lines: string[]; functions: string[] };

const CLASS = /((?:\w{1,60}(?:\.|::)){0,14})((?:[A-Z][\w$]{0,120})?(?:Exception|Error|Failure|Throwable))/.source;
/** An error code may stand before the class or after it. */
const HEADING = new RegExp(
  `^(?:Exception in thread "[^"]*" |Uncaught |[A-Z_]+ )?${CLASS}(?: \\[\\w+\\]| \\(\\w+\\))?(?: ?: ?|(?=\\()|$)`,
);
/** A wrapper's own message is often the heading of what it wraps. */
const WRAPPED = new RegExp(`.*(?:^\\(?|: |---> )(?:[A-Z_]+ )?(?=\\w+\\.\\w)${CLASS}\\)?(?:: ?|$)`);
/** How the JVM, Node and .NET introduce a cause. The JVM indents those of a suppressed exception. */
const CAUSED_BY = /^(?:Caused by: |\s*(?:\[cause\]:|--->) )/;
/** Python's exceptions may have any name. */
const AFTER_TRACEBACK = /^((?:\w+\.)*)(\w+)(?:: |$)/;
const RUST_PANIC = /^\s*thread '[^']*'(?: \(\d+\))? panicked at (\S+?):\d+:\d+:\n/m;
const CALLED = /^\s*at (?:async |new )?(?:[\w$/]+\.)*?((?:[\w$]+\.)?[\w$<>]+) ?\(/;
/** It captures the function, unless that is a library's. */
const PYTHON_FRAME = /^\s*(?:File "|(?=\S+\.py:\d+: in ))(?:.*(?:-packages|\/lib\/python).*|.* in (\S+))$/;
const MAX_LINES = 400;
const MAX_LINE = 1000;

function linkOf(line: string, heading: RegExp): Link | null {
  const [opening, pack = '', type = ''] = heading.exec(line) ?? [];
  if (opening === undefined) return null;
  const text = line.slice(opening.length);
  const wrapped = isAssertion(type) || heading === WRAPPED ? null : linkOf(text, WRAPPED);
  return wrapped ?? { type, pack, lines: [text], functions: [] };
}

/** One printed exception and the causes below it, outermost first. */
function linksIn(report: string): Link[] {
  const links: Link[] = [];
  // Python prints the stack above the exception, innermost last.
  const above: string[] = [];
  let open: Link | null = null;
  let isTraceback = false;
  for (const raw of report.split('\n', MAX_LINES)) {
    const line = raw.slice(0, MAX_LINE).replace(/^E {3}/, '');
    const inPython = PYTHON_FRAME.exec(line);
    const cause = line.replace(CAUSED_BY, '');
    if (inPython || isFrame(line)) {
      const name = isOwnFrame(line) ? CALLED.exec(line)?.[1] : inPython?.[1];
      if (name && links.length === 0) above.unshift(name);
      else if (name) open?.functions.push(name);
    } else if (links.length === 0 || cause !== line) {
      open = linkOf(cause.trim(), HEADING) ?? (isTraceback ? linkOf(line, AFTER_TRACEBACK) : null);
      if (links.length === 0) open?.functions.push(...above);
      if (open) links.push(open);
      isTraceback ||= line.startsWith('Traceback (');
    } else if (/^\s*(?:Suppressed: |\.\.\. \d+ )/.test(line)) open = null;
    else if (open?.functions.length === above.length) open.lines.push(line);
  }
  return links;
}

/** Python prints a cause before the exception that it led to. One raised while handling another is a fault of its own. */
function chainIn(message: string): Link[] {
  const parts = message.split(PYTHON_CHAIN);
  const chain = linksIn(parts.pop() ?? '');
  while (parts.pop() === 'cause') chain.push(...linksIn(parts.pop() ?? ''));
  return chain;
}

function panicIn(message: string): Link[] | null {
  const panic = RUST_PANIC.exec(message);
  if (!panic) return null;
  const [said = ''] = message.slice(panic.index + panic[0].length).split(/^(?:note: run with|stack backtrace)/m, 1);
  // An `anyhow` error lists its causes, innermost last.
  const cause = /^Caused by:(?:\n.*)*\n\s+(?:\d+: )?(.+)/m.exec(said)?.[1];
  const lines = (cause ?? said).split('\n');
  return [{ type: said.startsWith('assertion') ? 'AssertionError' : 'panic', pack: '', lines, functions: [] }];
}

export function readThrown(message: string): Thrown | null {
  const chain = panicIn(message) ?? chainIn(message);
  const [outermost] = chain;
  if (!outermost) return null;
  // A cause that has neither words nor a stack says less than its wrapper.
  const at = chain.findLastIndex(({ lines, functions }) => functions.length > 0 || lines.join('').trim() !== '');
  const { type, pack, lines } = chain[at] ?? outermost;
  const [first = '', second = ''] = lines.map((line) => line.trim()).filter(Boolean);
  return {
    type,
    isStandard: /^(?:javax?\.|System\.|$)/.test(pack),
    text: first.endsWith(':') && !isAssertion(type) ? `${first} ${second}`.trim() : first,
    functions: chain.slice(0, at + 1).findLast(({ functions }) => functions.length > 0)?.functions ?? [],
    callers: outermost.functions,
    headings: chain.map((link) => link.lines[0]).join('\n'),
  };
}

export const isAssertion = (type: string): boolean => /Assert|Comparison|Expectation|Failure$/.test(type);
