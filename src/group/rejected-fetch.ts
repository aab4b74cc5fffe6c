import { proseWords } from './words.js';

/** An image, a module or a file was asked for. */
const FETCH =
  /ErrImagePull|ImagePullBackOff|InvalidImageName|\bpull(?:ing)? (?:and unpack )?(?:image|access)|(?:failed to|error) pull|manifest (?:for|unknown)|resolve (?:source metadata|reference)|invalid reference format|from daemon: (?:Head|Get) |\bgo: \S+@|\.go:\d+:\d+: \S+@v|curl: \(22\)|\bERROR 4\d\d: |\bnpm (?:error|ERR!) |\b(?:download|fetch|reading)\w*\b[^\n]{0,200}(?:https?:\/\/|\b(?:40[134]|410)\b)/i;
const FOR_GOOD =
  /not ?found|(?:manifest|name|blob) unknown|does not exist|no matching (?:manifest|versions?)|(?<!permission )denied|unauthorized|forbidden|unknown revision|invalid (?:reference format|version)|InvalidImageName|(?<![\w.:/-])E?(?:40[134]|410)(?![\w/-]|\.\d)/i;
/** Some servers word a rate limit as a refusal, and Go calls a version invalid when it cannot reach it. */
const FOR_NOW =
  /too ?many ?requests|rate limit|(?<![\w.:/-])(?:429|50[0234])(?![\w/-]|\.\d)|i\/o timeout|handshake timeout|connection (?:reset|refused|timed out)|could not resolve host/i;
const NAMED =
  /\b(?:image(?: name| tag)?|reference|(?:manifest|denied|metadata) for) \\?["']?([\w.-]+(?=\\?["',]|[/:@]\w)[\w./:@-]*)/i;
const PATH = /(?<![\w./-])(?:https?:\/\/)?([\w-]+(?:\.[\w-]+)+(?::\d+)?\/[\w./:@+%~-]+)/;
/** Commits, digests, dates, ports and namespaces, which differ between two runs that ask for the same thing. */
const GENERATED = /(?<![a-z])(?=[a-f]*\d)[\da-f]{7,}|:\d{4,5}(?=\/)|ci-op-\w+|[.:]+$/g;

/** The image, module or file that an error says was asked for. */
export function fetchedName(text: string): string | undefined {
  return NAMED.exec(text)?.[1] ?? PATH.exec(text)?.[1];
}

/**
 * Names what a server refused for good: it does not exist, is misspelled or is forbidden. That is the fault of whoever
 * asked for it, and no retry helps, so it is one cause for each thing and never that of an outage.
 */
export function rejectedFetchCause(text: string): string | null {
  if (!FETCH.test(text) || !FOR_GOOD.test(text) || FOR_NOW.test(text)) return null;
  const name = fetchedName(text);
  // A file on loopback comes from the test's own server.
  if (!NAMED.test(text) && /\/\/(?:127\.|localhost\b|\[::1\])/.test(text)) return null;
  return `refused ${name?.toLowerCase().replace(GENERATED, '') ?? proseWords(text).join(' ')}`;
}
