import type { Finding } from '../../model/explanation.js';
import type { Entry } from '../entry.js';
import { beforeFailure, type Evidence, finding } from '../evidence.js';
import type { Pod } from '../pods.js';
import { quote } from '../quoting.js';

const EXIT = /(?:exitCode\\?"?[=:]|exit_status:)([1-9]\d*)/;
const EVICTED =
  /Evicted|[Ee]viction manager: (?:pod is evicted|evicting)|Evicting pod|reason="(?:Preempted|TaintManagerEviction)"/;
const KILLED = /failed (?:liveness|startup) probe/;
const ERROR = /error|fatal|panic|fail|cannot|unknown|invalid|denied|no such|not found/i;
const MEANT_TO_CRASH = /\b(?:fail|crash|non-?zero)|\bexit\w* (?:with )?(?:code )?[1-9]/i;
const MEANT_NOT_TO_PULL =
  /\b(?:missing|invalid|bad|wrong|non-?existent) image|image (?:is missing|does not exist|cannot)/i;
const MEANT_NOT_TO_FIT =
  /unschedulable|too (?:large|big)|(?:not|nothing|no) (?:be )?(?:fit|scheduled)|(?:stay|remain)s? (?:pending|queued)/i;

/** Each is common for a moment, and a finding only if the pod never got past it. */
const OBSTACLES = [
  {
    shows: /ErrImage(?:Never)?Pull|ImagePullBackOff|InvalidImageName|Failed to pull image/,
    words: 'could not pull its image',
    meant: MEANT_NOT_TO_PULL,
  },
  { shows: /CreateContainer(?:Config)?Error|RunContainerError/, words: 'could not create its container' },
  {
    shows: /Pod admission denied|Predicate failed on Pod|OutOf(?:cpu|memory|pods)|UnexpectedAdmissionError/,
    words: 'was refused by its node',
  },
  {
    shows: /CreatePodSandboxError|FailedCreatePodSandBox|Failed to create sandbox/,
    words: 'could not get its sandbox',
  },
  {
    shows: /FailedMount|MountVolume\.SetUp failed|Unable to attach or mount volumes/,
    words: 'could not mount a volume',
  },
  { shows: /Unable to schedule pod|FailedScheduling/, words: 'could not be scheduled', meant: MEANT_NOT_TO_FIT },
];

/** One of the spec's pods crashed, was thrown out or never started. */
export function pod(evidence: Evidence): Finding | null {
  const { failedAt } = evidence;
  for (const fate of [thrownOut, crashed, stuck]) {
    for (const each of evidence.pods) {
      // Whatever follows its deletion was asked for.
      const until = Math.min(failedAt, each.reached.deleted?.time ?? failedAt);
      const found = fate(
        evidence,
        each,
        each.lines.filter(({ time }) => time <= (fate === thrownOut ? failedAt : until)),
      );
      if (found) return found;
    }
  }
  return null;
}

/** A spec that breaks a pod on purpose says so in its name or its steps. */
function isMeant({ failure }: Evidence, words: RegExp | undefined): boolean {
  return [failure.name, ...(failure.steps ?? []).map(({ text }) => text)].some((text) => words?.test(text));
}

function thrownOut(evidence: Evidence, { name }: Pod, lines: Entry[]): Finding | null {
  const fates = [
    { shows: /OOMKilled|TaskOOM/, words: 'was killed for lack of memory' },
    { shows: EVICTED, words: 'was evicted' },
    { shows: KILLED, words: 'was killed after failing a probe' },
  ];
  for (const { shows, words } of fates) {
    const [first, ...later] = lines.filter(({ says }) => shows.test(says));
    if (!first) continue;
    return finding('pod', {
      gist: `A pod ${words}`,
      text: `The pod ${quote(name)} ${words} ${beforeFailure(evidence, first)}.`,
      lines: [first, ...later.slice(0, 2), lines.find(({ says }) => EXIT.test(says))],
      focus: shows,
    });
  }
  return null;
}

function crashed(evidence: Evidence, { name, logs }: Pod, lines: Entry[]): Finding | null {
  const [exit, ...later] = lines.filter(({ says }) => EXIT.test(says));
  if (!exit || isMeant(evidence, MEANT_TO_CRASH)) return null;
  const code = EXIT.exec(exit.says)?.[1];
  const written = logs.flatMap(({ tail }) => tail).filter(({ time, says }) => time <= exit.time && says !== '');
  const reason =
    written.find(({ says }) => /^(?:panic|fatal error): /.test(says)) ??
    written.slice(-10).findLast(({ says }) => ERROR.test(says));
  const last = reason ?? written.at(-1);
  const saying = last ? `, after logging ${quote(last.says)}` : '';
  return finding('pod', {
    gist: `A pod exited with code ${code}`,
    text: `A container of the pod ${quote(name)} exited with code ${code} ${beforeFailure(evidence, exit)}${saying}.`,
    lines: [exit, last, written.at(-1), later[0]],
    focus: EXIT,
  });
}

function stuck(evidence: Evidence, { name, reached, logs }: Pod, lines: Entry[]): Finding | null {
  const { failedAt, waited } = evidence;
  if (waited === null || (reached.deleted?.time ?? failedAt) < failedAt) return null;
  for (const { shows, words, meant } of OBSTACLES) {
    const [first, ...later] = lines.filter(({ says }) => shows.test(says));
    if (!first || isMeant(evidence, meant)) continue;
    const last = later.at(-1) ?? first;
    const past = words.endsWith('scheduled') ? [reached.scheduled, reached.added] : [];
    const progress = [...past, reached.started, reached.ready, reached.exited, ...logs.map((log) => log.first)];
    if (progress.some((entry) => entry && entry.time >= last.time)) continue;
    const [, error] = /(?:err|message)="((?:[^"\\]|\\.)+)/.exec(first.says) ?? [];
    const cause = error?.replaceAll('\\', '').replace(/"+$/, '');
    const saying = cause ? `: ${quote(cause)}` : '';
    return finding('pod', {
      gist: `A pod ${words}`,
      text: `The pod ${quote(name)} ${words}, from ${beforeFailure(evidence, first)} on${saying}.`,
      lines: [first, later[0], last],
      focus: shows,
    });
  }
  return null;
}
