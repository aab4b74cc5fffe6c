import { type Failure, failureOf } from '../test-result.js';

const STACK_FRAME = /^\s{0,20}at \S/;
const FRAME_PLACE = /([^\s(]{1,500}\.(?:java|kt|scala|groovy|[cm]?[jt]sx?)):(\d+)(?::\d+)?\)?$/;
const FRAMEWORK_FRAME =
  /node_modules|\(node:|at (?:node:|org\.(?:junit|testng|hamcrest|assertj|opentest4j|mockito|awaitility)|junit\.|java[.x]|jdk\.|sun\.)/;
const PYTHON_PLACE = /^\s{0,20}(\S{1,500}\.py):(\d+):|^\s{0,20}File "([^"]{1,500})", line (\d+)/;
const PYTEST_ERROR = /^\s{0,20}E (.*)/;
const FRAMES_KEPT = 3;

export function isPythonOutput(body: string): boolean {
  return /\.py(?::\d|", line \d)/.test(body);
}

/** A failure from pytest, Surefire, Jest and their like: an exception, and a stack that is mostly the framework's. */
export function exceptionFailure(summary: string, body: string): Failure {
  const lines = (body.trim() === '' ? summary : body).split(/\r?\n/);
  const ownFrames = lines.filter((line) => STACK_FRAME.test(line) && !FRAMEWORK_FRAME.test(line));
  const keptFrames = new Set(ownFrames.slice(0, FRAMES_KEPT));
  // pytest lists the test's source, and marks the lines of the error with an `E`.
  const marked = isPythonOutput(body) ? lines.flatMap((line) => PYTEST_ERROR.exec(line)?.[1]?.trim() ?? []) : [];
  const told = marked.length > 0 ? marked : lines.filter((line) => !STACK_FRAME.test(line) || keptFrames.delete(line));
  const text = told.join('\n').trim();
  const flat = (words: string): string => words.replace(/\s+/g, '');
  const message = flat(text).includes(flat(summary)) ? text : `${summary}\n${text}`;
  return failureOf({ message, location: locationIn(lines, ownFrames) });
}

function locationIn(lines: string[], ownFrames: string[]): string | null {
  const inPython = lines.findLast((line) => PYTHON_PLACE.test(line) && !/site-packages|\/lib\/python/.test(line));
  const place = inPython ? PYTHON_PLACE.exec(inPython) : FRAME_PLACE.exec(ownFrames[0]?.trimEnd().slice(-600) ?? '');
  return place ? `${place[1] ?? place[3]}:${place[2] ?? place[4]}` : null;
}
