import { isLibraryFile } from '../extract/go/stack.js';
import { isWrapper } from '../extract/job/stock-wording.js';
import type { FailureInput } from '../model/flake.js';
import { isSuiteNode, suiteWithoutVersion } from '../model/test.js';
import { isStockLink, rootOf, withoutStockLinks } from './chain.js';
import type { Crash } from './crash.js';
import { isAssertion, type Thrown } from './exception.js';
import { tellingLine } from './headline.js';
import { infrastructureCause, isConnectionError, UNREACHABLE_API } from './infrastructure.js';
import type { Symptom } from './symptom.js';
import { identifiersIn, proseWords } from './words.js';

/** An error that may have one cause in several tests. */
export type PossibleCause = {
  cause: string | null;
  /** Tests that have this and the cause in common need no further evidence to be joined. */
  sharedContext: string | null;
  /** What tells it from another at the same assertion: the innermost error's words, or the function that raised it. */
  root?: string[];
};

/** What any test says when it waits in vain, races with a controller, or compares two values. */
const COMMONPLACE =
  /\b(?:timed? ?out (?:after|while|(?:in |of |>)?\d\S*)|\d ?m?s (?:timeout|exceeded)|(?:test|callback)\b.{0,40}\btime[d ]*out|assert\w*|wait(?:ing)? for(?! the condition)|timer expired|timeout occurred|rate limiter|object has been modified|never satisfied|gave up|expect(?:ed|s)?|want(?:ed|s)?|got)\b/i;
/** Commonplace too, unless it is the end of a long chain of errors. */
const COMMON_ENDING =
  /\b(?:waiting for the condition(?! *[,:] \w)|deadline exceeded|context cancell?ed|not found|exit (?:status|code) 1|should|must)\b/i;
const WAITING = /\b(?:not|never|still|yet|waiting|no)\b/i;
const OUT_OF_TIME = /^A suite timeout occurred|^panic: test timed out/;
const TEST_CODE = /_test\.go$|(?:^|\/)tests?\//;

/** Lines that only count the troubles listed below them. */
const TALLIES = /^(?:\d+ \p{L}.*\n)+(?=.)/u;
const OWN_SERVER = /\/\/(?:127\.0\.0\.1|localhost|\[::1\]).*EOF\b/;

/** Any code may use a value that is missing or of the wrong kind, and the language has one sentence for that. */
const MISUSE =
  /\b(?:None(?:Type)?|undefined|null|nil|operand|literal|cast)\b|out of (?:range|bounds)|^Object reference|^For input/;

const NONE: PossibleCause = { cause: null, sharedContext: null };
const MIN_WORDS = 3;
const MAX_WORDS = 14;
/** The first may be a general check, such as that an argument is valid. */
const PLACE_FRAMES = 2;
/** An error of this many words is not met twice by chance. */
const LONG_WORDS = 9;
/** A spec's name opens with its containers. */
const CONTAINER_WORDS = 4;

/** The words of an error, without the names of the objects that it hit. */
export function causeWords(text: string): string[] {
  const words = proseWords(tellingLine(text)).filter((word) => !word.endsWith('*'));
  return words.slice(0, MAX_WORDS);
}

/** A crash in the product is one bug, whichever test set it off. */
export function crashCause({ text, functions }: Crash, location: string | null): string | null {
  const file = location && !isLibraryFile(location) ? location.replace(/:\d+$/, '') : '';
  // A closure with no name of its own is the body of some spec.
  const named = functions.some((name) => !/\.(?:init|glob\.)$/.test(name)) ? functions.join(' ') : '';
  const place = functions.length > 0 || TEST_CODE.test(file) ? named : file.split('/').slice(-2).join('/');
  if (OUT_OF_TIME.test(text) || place === '') return infrastructureCause(text);
  return infrastructureCause(text) ?? `${proseWords(text).join(' ')} in ${place}`;
}

/** The cause of a failure that would have hit any test, if it is one. */
export function certainCause({ crash, thrown, error, note }: Symptom, { name, location }: FailureInput): string | null {
  const text = thrown?.headings ?? `${error ?? ''}\n${note.slice(0, 1000)}`;
  const cause = crash ? crashCause(crash, location) : infrastructureCause(text);
  if (name?.includes(' ') || isSuiteNode(name ?? '')) return cause;
  // In a Go test, etcd or a server on loopback that hangs up is more likely the thing under test than the cluster's.
  return cause?.startsWith('etcd') || (cause === UNREACHABLE_API && OWN_SERVER.test(text)) ? null : cause;
}

const sure = (cause: string): PossibleCause => ({ cause, sharedContext: cause });

/** One exception is one cause, whichever test met it. One that says little is told by the code that raised it. */
function thrownCause(
  { type, isStandard, text: line, functions }: Thrown,
  suite: string,
  location: string | null,
): PossibleCause {
  const [sentence = ''] = rootOf(line, LONG_WORDS).split(/[.,;] /, 1);
  const names = identifiersIn(line);
  const isCommonplace = names.length === 0 && COMMONPLACE.test(sentence);
  if (isAssertion(type) || isCommonplace || (proseWords(line).length > 0 && isWrapper(line))) return NONE;
  const words = causeWords(sentence).slice(0, LONG_WORDS);
  // A remote call throws the same error again under a class of its own.
  const needsType = causeWords(line).length < MIN_WORDS || isStockLink(sentence);
  const cause = [needsType ? type : [], words, names].flat().join(' ');
  const saysLittle = words.length === 0 || (isStandard && (words.length < MIN_WORDS || MISUSE.test(line)));
  if (!saysLittle) return sure(cause);
  // A connection is refused in a library, and by whichever server the class has started.
  const place = isConnectionError(line) ? suite : functions.slice(0, PLACE_FRAMES).join(' ') || location;
  if (place) return { ...sure(`${cause} in ${place}`), root: functions.slice(0, 1) };
  return names.length > 0 ? { cause, sharedContext: suite || null } : NONE;
}

/** What a failure in a shared helper says is the helper's own, whichever test called it. */
function helperCause({ note, error }: Symptom, location: string | null): PossibleCause {
  const [, file = ''] = /([^/]+\.go):\d+$/.exec(location ?? '') ?? [];
  if (file === '' || file.endsWith('_test.go')) return NONE;
  const words = [note, error ?? ''].flatMap((text) =>
    causeWords(withoutStockLinks(rootOf(tellingLine(text), LONG_WORDS))),
  );
  if (words.length < MIN_WORDS || isWrapper(tellingLine(error ?? note))) return NONE;
  return sure([...words, ...identifiersIn(error ?? ''), 'in', file].join(' '));
}

/** A message that names what its test is named after, as a monitor's does, is about that alone. */
function namedObjectOf(name: string, message: string): string | undefined {
  return (name.includes(' ') ? name : '').match(/(?<!\S)[\w.-]+\/[\w.-]+/g)?.find((object) => message.includes(object));
}

/** `test` is the failure's name as fingerprints spell it. */
export function possibleCause(symptom: Symptom, test: string, failure: FailureInput): PossibleCause {
  const suite = suiteWithoutVersion(failure.suite ?? '');
  if (symptom.thrown) return thrownCause(symptom.thrown, suite, failure.location);
  const ofHelper = symptom.crash ? NONE : helperCause(symptom, failure.location);
  const isDescribed = causeWords(symptom.note).length >= MIN_WORDS;
  const { cause, sharedContext, root } = errorCause(symptom, test, suite, isDescribed ? ofHelper.sharedContext : null);
  if (cause === null) return ofHelper;
  const object = namedObjectOf(failure.name ?? '', symptom.note);
  // A connection to an unnamed address may be to any suite's own server.
  const scope = object ?? (sharedContext !== 'suite' && isConnectionError(symptom.error ?? symptom.note) ? suite : '');
  const named = [cause, ...identifiersIn(tellingLine(symptom.error ?? symptom.note))].join(' ');
  return { cause: scope ? `${named} of ${scope}` : named, sharedContext, ...(root && { root }) };
}

/** `helper` is the shared context of all that a shared helper describes in the same words. */
function errorCause(symptom: Symptom, test: string, suite: string, helper: string | null): PossibleCause {
  const { crash, error, note, comparison, polled } = symptom;
  // A suite that is too slow runs out of time in a different test each time, and one that hangs in the same.
  if (OUT_OF_TIME.test(crash?.text ?? note)) return { cause: `slow ${suite}`, sharedContext: null };
  // A description comes from a helper as often as not.
  const text = error ?? (comparison || polled ? '' : note.replace(TALLIES, ''));
  const line = tellingLine(text);
  if (isWrapper(line)) return NONE;
  const told = rootOf(line, MAX_WORDS);
  const root = rootOf(line);
  const isStock = COMMONPLACE.test(root);
  if (isStock && !isSuiteNode(test)) return NONE;
  const words = causeWords(told);
  if (words.length < MIN_WORDS) return NONE;

  const whole = words.join(' ');
  const isLong = causeWords(withoutStockLinks(told)).length >= LONG_WORDS;
  const isCommon = isStock || COMMON_ENDING.test(root) || (polled && WAITING.test(root));
  if (isSuiteNode(test)) return isLong || !isCommon ? { cause: whole, sharedContext: 'suite' } : NONE;
  if (isCommon && (!isLong || COMMONPLACE.test(told))) return NONE;
  if (isCommon) return { cause: whole, sharedContext: !polled && words.length === MAX_WORDS ? whole : helper };
  const rootWords = causeWords(root);
  const found = { cause: rootWords.join(' '), ...(root !== line && { root: rootWords }) };
  if (polled || !test.includes(' ')) return { ...found, sharedContext: helper };
  return { ...found, sharedContext: isLong ? whole : (helper ?? test.split(' ', CONTAINER_WORDS).join(' ')) };
}
