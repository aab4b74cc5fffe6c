/** A call as the JVM, JavaScript and .NET print it, as Vitest does, and as Ruby does. */
const FRAME = /^\s{0,40}(?:at \S|❯ (?:.{1,300} )?\S{1,500}:\d+:\d+$|(?:# )?\S{1,500}:\d+:in [`'])/;
const PLACES = [
  /([^\s(]{1,500}\.[a-z]{1,6}):(\d+)(?::\d+)?\)?$/,
  / in (\S.{0,500}):line (\d+)$/,
  /(\S{1,500}\.\w{1,6}):(\d+):in /,
];
const LIBRARY =
  /node_modules|[( ]node:|\(internal\/|\((?:<anonymous>|native|index \d+)\)|\/gems\/|\/lib\/ruby\/|<internal:|at (?:app\/\/)?(?:org\.(?:junit|testng|hamcrest|assertj|opentest4j|mockito|awaitility|gradle|spockframework|apache\.maven\.surefire)|com\.google\.common\.base|junit\.|java[.x]|jdk\.|sun\.|kotlinx?\.|io\.kotest|System\.|Microsoft\.VisualStudio|Xunit\.|NUnit\.|FluentAssertions\.)/;

/** The sentence between two chained Python exceptions. It captures "cause" if the first led to the second. */
export const PYTHON_CHAIN =
  /^(?:The above exception was the direct (cause)|During handling of the above exception).*$/m;

export function isFrame(line: string): boolean {
  return FRAME.test(line);
}

/** Not of the language or of a test framework, where no failure has its cause. */
export function isOwnFrame(line: string): boolean {
  return isFrame(line) && !LIBRARY.test(line);
}

/** `path:line`, or null for a frame that has no source. */
export function placeOfFrame(frame: string): string | null {
  const end = frame.trimEnd().slice(-600);
  for (const pattern of PLACES) {
    const [, path, line] = pattern.exec(end) ?? [];
    if (path) return `${path.replace(/^file:\/\//, '')}:${line}`;
  }
  return null;
}
