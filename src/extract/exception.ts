import { isFrame, isOwnFrame, PYTHON_CHAIN, placeOfFrame } from './stack-frames.js';
import { type Failure, failureOf } from './test-result.js';

const PYTHON = /\.py(?::\d|", line \d)/;
const PYTHON_PLACE = /^\s{0,20}(\S{1,500}\.py):(\d+):|^\s{0,20}File "([^"]{1,500})", line (\d+)/;
const PYTEST_ERROR = /^\s{0,20}E (.*)/;
/** With no stack, Gradle and Rust give the place at the end of the first line. */
const TRAILING_PLACE = /^(?:[\w.$]{1,300}|note: .{1,100}) at (\S{1,500}\.\w{1,6}:\d+)(?::\d+)?$/;
/** The source around a failure, and the caret below it, which JavaScript's runners print. */
const SOURCE_LISTING = /^\s{0,40}(?:(?:> {0,8})?\d{1,6} ?\|(?: |$)|\| {1,2000}\^$)/;
const FRAMES_KEPT = 3;

const RUST_PANIC = /^thread '(.{0,500}?)'(?: \(\d+\))? panicked at (?:(\S{1,500}:\d+):\d+:?$)?/m;
const RUST_PANIC_END = /^(?:stack backtrace:|note: run with `RUST_BACKTRACE|thread '.{0,500} panicked at )/m;
const RUST_LIBRARY = /^\/rustc\/|\.cargo[/\\]|(?:^|\/)library\/(?:core|std|alloc|test)\//;
/** GoogleTest's XML has the place alone on the first line. Its console adds a word, or for MSVC the message. */
const GOOGLETEST_FAILURE =
  /^(\S{1,500}\.(?:c|cc|cpp|cxx|cu|h|hpp|mm)):(\d+)\n|(?:(?<!\S)(\S{1,500}):(\d+)|unknown file): Failure$|^unknown file\n|^(\S.{0,300})\((\d+)\): error: /gm;
const PLAYWRIGHT_HEADING = /^(?:\d+\) )?(?:\[.{1,200}?\] › )?([^\s:›][^:›\n]{0,500}:\d+):\d+ › .*/;
const PLAYWRIGHT_RETRY = /^ *Retry #\d+ [─=-]/gm;
/** What follows the error itself has paths that differ with the project and the attempt. */
const PLAYWRIGHT_EXTRAS = /^ *(?:Retry #\d+ [─=-]|attachment #\d+: |Error Context: )/m;

/** What a runner prints of one failure, the same in its console and its JUnit. `summary` is JUnit's `message`. */
export function exceptionFailure(summary: string, body: string): Failure {
  const text = dedent(body.trim() === '' ? summary : body);
  return playwrightFailure(text) ?? rustPanic(text) ?? googleTestFailure(text) ?? thrownFailure(summary, text);
}

/** By the first line, since a message's further lines may stand at the margin. */
function dedent(text: string): string {
  const lines = text.split(/\r?\n/).map((line) => line.trimEnd());
  const depth = Math.max(lines.find((line) => line !== '')?.search(/\S/) ?? 0, 0);
  return lines
    .map((line) => line.slice(Math.min(depth, Math.max(line.search(/\S/), 0))))
    .join('\n')
    .trim();
}

/** An exception, and a stack that is mostly the framework's. */
function thrownFailure(summary: string, body: string): Failure {
  const lines = body.split('\n');
  // pytest lists the test's source, and marks the lines of the error with an `E`.
  const isMarked = PYTHON.test(body) && lines.some((line) => PYTEST_ERROR.test(line));
  const errorIn = (line: string): string | [] =>
    (PYTEST_ERROR.exec(line)?.[1] ?? PYTHON_CHAIN.exec(line)?.[0])?.trim() ?? [];
  const marked = isMarked ? lines.flatMap(errorIn) : [];
  const text = (marked.length > 0 ? marked : withoutNoise(lines)).join('\n').replace(/\n{3,}/g, '\n\n');
  const flat = (words: string): string => words.replace(/\s+/g, '');
  const saysAll = flat(body).includes(flat(summary)) && marked.length === 0;
  const message = saysAll || flat(text).includes(flat(summary)) ? text : `${summary}\n${text}`;
  return failureOf({ message, location: locationIn(lines) });
}

/** Of each stack, only the first of the project's own frames stay. So does the one that names the test's class. */
function withoutNoise(lines: string[]): string[] {
  const firstCause = lines.findIndex((line) => line.startsWith('Caused by: '));
  const outermost = lines.findLastIndex((line, index) => (firstCause < 0 || index < firstCause) && isOwnFrame(line));
  let kept = 0;
  return lines.filter((line, index) => {
    if (isFrame(line)) return isOwnFrame(line) && (++kept <= FRAMES_KEPT || index === outermost);
    kept = 0;
    return !SOURCE_LISTING.test(line);
  });
}

function locationIn(lines: string[]): string | null {
  const inPython = lines.findLast((line) => PYTHON_PLACE.test(line) && !/-packages|\/lib\/python/.test(line));
  const [, file, line, quotedFile, quotedLine] = PYTHON_PLACE.exec(inPython ?? '') ?? [];
  if (inPython) return `${file ?? quotedFile}:${line ?? quotedLine}`;
  const frame = lines.find((each) => isOwnFrame(each) && placeOfFrame(each));
  return frame ? placeOfFrame(frame) : (TRAILING_PLACE.exec(lines[0] ?? '')?.[1] ?? null);
}

/** The first attempt. A timeout has no stack, and is located at the test's declaration. */
function playwrightFailure(text: string): Failure | null {
  const [heading, declaredAt = null] = PLAYWRIGHT_HEADING.exec(text) ?? [];
  if (heading === undefined) return null;
  const [first = ''] = text.slice(heading.length).split(PLAYWRIGHT_EXTRAS, 1);
  const failure = thrownFailure('', dedent(first));
  const attempts = 1 + (text.match(PLAYWRIGHT_RETRY)?.length ?? 0);
  return { ...failure, location: failure.location ?? declaredAt, declaredAt, attempts };
}

/** The first panic, without the test's output, the thread's id and the backtrace. */
export function rustPanic(text: string): Failure | null {
  const panic = RUST_PANIC.exec(text);
  if (!panic) return null;
  const [opening, , place] = panic;
  const rest = text.slice(panic.index + opening.length);
  const [said = ''] = rest.split(RUST_PANIC_END, 1);
  // Before Rust 1.73, the place came after the message.
  const raisedAt = place ?? /', (\S{1,500}:\d+):\d+$/m.exec(said)?.[1];
  const callers = [...rest.matchAll(/^ +at (\S{1,500}\.rs:\d+)/gm)].map((frame) => frame[1]);
  const location = [raisedAt, ...callers].find((each) => each && !RUST_LIBRARY.test(each)) ?? null;
  return failureOf({ message: opening.replace(/' \(\d+\) /, "' ") + said, location });
}

/** The first assertion that failed, without what the test printed before it. */
function googleTestFailure(text: string): Failure | null {
  // A place alone on a line says nothing unless the text opens with it.
  const [first, second] = [...text.matchAll(GOOGLETEST_FAILURE)].filter(
    (mark) => mark.index === 0 || !mark[0].endsWith('\n'),
  );
  if (!first) return null;
  const place = first.slice(1).filter((part) => part !== undefined);
  const message = text.slice(first.index + first[0].length, second?.index);
  return failureOf({ message, location: place.join(':') || null });
}
