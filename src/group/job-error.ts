import { endsInExit, isBanner, isVerdict, isWrapper } from '../extract/job/stock-wording.js';
import { linksOf, rootOf } from './chain.js';
import { readsLikeError, tellingLine } from './headline.js';
import { tidy } from './symptom.js';
import { identifiersIn } from './words.js';

/** How extraction names the step that failed: below its error, or first if it printed none. */
const STEP = /\nStep: (.{1,300})$|^Step (.{1,300}) failed(?:\n|$)/;
/** A banner with the list that stood below it. */
const LIST = /^[^\n]{0,60}\b(?:failed (?:tests|checks|steps|targets)|(?:tests|checks|steps|targets) failed): (.+)/is;
const SCRIPT = /(?<![\w.-])[\w.-]{1,100}\.(?:sh|bash|py)\b/g;
const MAKE_TARGET = /^g?make\b.{0,200}?([\w.-]{1,100})\] Error.*/m;
const TRACED_COMMAND = /^\++ .*/gm;
const RUNS_TESTS = /test|spec|e2e/i;
/** It sets something up or checks the source, so its name and its last output say what went wrong. */
const RUNS_NO_TESTS =
  /(?<![a-z])(?:install|deploy|provision|create|bootstrap|set-?up|up|wait|verify|lint|vet|fmt|format|generate|tidy)(?![a-z])/i;
/** What a compiler or a package manager complains of: a source file, a name in its quotes, a requirement, an artifact. */
const SUBJECT =
  /([\w-]+\.\w+)[:(]\[?\d+[:,]\d+(?!.* failed:)|['`‘]([a-z_][\w.:]*)['`’]|([\w.-]+)==|\b(\w+\.[\w.]+:[a-z][\w-]*):/gi;
/** What any test's runner prints for an assertion that has no message, or for a test that ran too long. */
const OF_ANY_TEST = /^\W*(?:\w*assert|(?:error: )?expect(?:ed:? [<\d]|\()|.{0,30}\btest\b.{0,30}\btime[d ]*out)/i;
const MAX_NAMES = 4;
const MAX_SUBJECT_LINE = 600;

export type JobErrorParts = {
  /** The message without the lines that only name a step, a target or a command. */
  prose: string;
  /** Its innermost error. Null if it only says that something failed. */
  root: string | null;
  /** The step, or else the make target, that failed. */
  step: string | null;
  /** With no root, whether the step's name is enough to say what went wrong. */
  isToldByStep: boolean;
  /** The parts of the code that the error is about. */
  identifiers: string[];
  /** The checks, scripts or test that it names. Words leave those out, as they do generated names. */
  scripts: string[];
};

function rootIn(prose: string, opening: string): string | null {
  const root = rootOf(tellingLine(prose));
  const isOfTests = RUNS_TESTS.test(root) && (endsInExit(root) || isBanner(root.replace(/'.*'|".*"/, '')));
  return isOfTests || isWrapper(opening) || isWrapper(root) || OF_ANY_TEST.test(root) ? null : root;
}

export function readJobError(message: string): JobErrorParts {
  const [, after, alone] = STEP.exec(message) ?? [];
  const target = MAKE_TARGET.exec(message)?.[1];
  const prose = tidy(message.replace(STEP, '').replace(MAKE_TARGET, '').replace(TRACED_COMMAND, ''));
  const listed = LIST.exec(prose)?.[1]
    ?.split('\n', MAX_NAMES)
    .map((item) => item.slice(item.lastIndexOf('/') + 1))
    .filter((item) => !isWrapper(item));
  const [opening = ''] = prose.split('\n', 1);
  const test = isVerdict(opening) ? linksOf(opening).find((link) => !isBanner(link)) : undefined;
  const scripts = listed ?? (test ? [test] : null) ?? prose.match(SCRIPT)?.filter((name) => !/\d{3}/.test(name)) ?? [];
  // Where nothing read like an error, extraction gives the last output. A test runner's is its farewell.
  const isFarewell =
    (alone ?? target) !== undefined && !RUNS_NO_TESTS.test(alone ?? target ?? '') && !readsLikeError(prose);
  const root = listed?.length ? tellingLine(prose) : isFarewell ? null : rootIn(prose, opening);
  const step = after ?? alone ?? (root === null ? target : null) ?? null;
  const subjects = [...tellingLine(prose).slice(0, MAX_SUBJECT_LINE).matchAll(SUBJECT)].flatMap(
    ([, file, ...inError]) => file ?? inError.filter((name) => name && root?.includes(name)),
  );
  const identifiers = [...new Set([...identifiersIn(root ?? ''), ...subjects])].slice(0, MAX_NAMES);
  const isToldByStep = step !== null && RUNS_NO_TESTS.test(step) && !RUNS_TESTS.test(prose);
  return { prose, root, step, isToldByStep, identifiers, scripts: [...new Set(scripts)].slice(0, MAX_NAMES) };
}
