import type { FailedStep } from '../../model/results.js';
import { cleanName } from '../collector.js';
import { linesOf } from '../log/lines.js';
import type { Diagnosis } from '../test-result.js';
import { JobDiagnoser } from './diagnoser.js';
import { diagnosisOf, inStep, Rank } from './diagnosis.js';
import { knownCauseOf, steadyText } from './error-lines.js';

const PHASE = /"[^"]{1,200}" (pre|test|post) steps failed: /;
const STEP_POD = /"([^"]{1,200})" pod "([^"]{1,300})" (?:failed|exceeded)/;
const OTHER_POD = /\bthe (?:pod (?:\S{1,100}\/)?|build )(\S{1,300}) failed/;
/** What each layer puts before the error that it passes on, and what differs on every run. */
const WRAPPING =
  /^\* |could not run steps: |step \S{1,200} failed: \[?|"[^"]{1,200}" (?:\w+ steps|pod "[^"]{1,300}") failed: \[?|could not watch pod: |the pod \S{1,300} failed after [^:]{1,30}: [^:]{0,200}: |ci-op-\w{1,20}\/| after [\dhms.]{1,20}| \(failed containers: [^)]{0,200}\)/g;
/** The pod or build ran and exited, so only its output can say why. */
const MERE_EXIT = /ContainerFailed|one or more containers exited|BuildFailed|ManageDockerfileFailed|FetchSourceFailed/;
const OUTPUT = /^---\n([\s\S]*?)(?:^---\n(?=\s*(?:Link to |Container |,|\]|$(?![\s\S])))|$(?![\s\S]))/m;

/** JUnit has no reasons, so they are told from the wording of the step and its error. */
const REASONS: [reason: string, wording: RegExp][] = [
  ['acquiring_lease', /failed to acquire (?:a )?lease/],
  ['acquiring_cluster_claim', /cluster ?(?:claim|pool)/i],
  ['importing_release', /^Import the release payload|step \[release[:-]/],
  ['resolving_release', /failed to resolve release/],
  ['cloning_source', /^Clone the correct source|the build src\b/],
  ['building_project_image', /^Build (?:an )?image|the build \S+ failed/],
];

type Context = Partial<Pick<FailedStep, 'phase' | 'reason'>> & {
  /** The name of the JUnit case. */
  title?: string;
  /** What the whole output of a pod or build showed. The error quotes only its end. */
  diagnosisFor?: (pod: string) => Diagnosis | null;
};

/** Pods are named `<test>-<step>`. The step alone is the same in every job that uses it. */
export function stepOfPod(pod: string, test: string | null): string {
  return cleanName(test !== null && pod.startsWith(`${test}-`) ? pod.slice(test.length + 1) : pod);
}

/** From the error that ci-operator gives for a step, which reads the same at the end of its log and in its JUnit. */
export function diagnoseStepError(error: string, { phase, reason, title = '', diagnosisFor }: Context): Diagnosis {
  const text = error.trim();
  const [headline = ''] = text.slice(0, 4000).split('\n', 1);
  const [, test = null, pod = OTHER_POD.exec(headline)?.[1]] = STEP_POD.exec(headline) ?? [];
  const step: FailedStep = {
    name: pod === undefined ? null : stepOfPod(pod, test),
    phase: phase ?? phaseOf(PHASE.exec(headline)?.[1]),
    reason: reason ?? REASONS.find(([, wording]) => wording.test(title) || wording.test(headline))?.[0] ?? null,
  };
  const own = steadyText(headline.replace(WRAPPING, '').trim()) || `${title} failed`;
  if (/reason OOMKilled/.test(text)) return inStep(diagnosisOf('pod', Rank.knownCause, 'The pod was OOMKilled.'), step);
  if (!MERE_EXIT.test(headline)) return inStep(diagnosisOf(knownCauseOf(own) ?? 'other', Rank.knownCause, own), step);
  const quoted = (): Diagnosis | null => {
    const diagnoser = new JobDiagnoser();
    for (const line of linesOf(OUTPUT.exec(text)?.[1] ?? text.slice(headline.length))) diagnoser.read(line);
    return diagnoser.diagnose([]);
  };
  return inStep((pod && diagnosisFor?.(pod)) || quoted() || diagnosisOf('other', Rank.exit, ''), step);
}

export function phaseOf(word: string | undefined): FailedStep['phase'] {
  return word === 'pre' || word === 'test' || word === 'post' ? word : null;
}
