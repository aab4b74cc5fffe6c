import type { ResultCollector } from '../collector.js';
import { diagnoseStepError, phaseOf } from '../job/ci-operator.js';
import { diagnoseOutput } from '../job/diagnoser.js';
import { diagnosisOf, inStep, Rank } from '../job/diagnosis.js';
import type { Diagnosis } from '../test-result.js';
import type { JUnitCase, Problem } from './case.js';

/** Who wrote JUnit about something other than tests: the steps of a job, or the state of its cluster. */
export type StepWriter = 'ci-operator' | 'kubetest' | 'cluster-check';

const CLUSTER_SUITE =
  /^(?:cluster install|Operator results|Symptom Detection|metal infra|cluster nodes(?: ready)?|gather core dump|prowjob-junit)$/i;
const CLUSTER_FILE =
  /(?:^|\/)(?:gather-[^/]+\/artifacts\/|(?:junit_(?:e2e_analysis|install_status|symptoms|metal_setup)[^/]*|prowjob_junit)\.xml)/;
const CLUSTER_CASE = /^(?:install should succeed: |(?:verify )?operator conditions [\w-]+$|operator install [\w-]+$)/;
const PHASE_CASE = /^Run multi-stage test (pre|test|post) phase$/;
const CONTAINER_CASE = /^Run (?:multi-stage test|template) (\S+) - (?:\1-)?(\S+) container \S+$/;

export function writerOfSuite(suite: string, fileName: string): StepWriter | undefined {
  if (suite === 'step graph' || /(?:^|\/)junit_(?:operator|job)\.xml/.test(fileName)) return 'ci-operator';
  if (/(?:^|\/)junit_runner\.xml/.test(fileName)) return 'kubetest';
  return CLUSTER_SUITE.test(suite) || CLUSTER_FILE.test(fileName) ? 'cluster-check' : undefined;
}

/** Undefined for a test. */
export function writerOfCase({ name, className, suite }: JUnitCase): StepWriter | undefined {
  if (suite?.writer) return suite.writer;
  if (/^(?:e2e\.go|kubetest2?)$/.test(className)) return 'kubetest';
  if (className !== '') return undefined;
  if (/^(?:operator|job)$/.test(suite?.name ?? '')) return 'ci-operator';
  return CLUSTER_CASE.test(name) ? 'cluster-check' : undefined;
}

/** A step is no test, and can only explain why the job failed. */
export function addStep(collector: ResultCollector, writer: StepWriter, name: string, problem?: Problem): void {
  // An install that was tried again lists this case as passed too.
  if (name === 'install should succeed: infrastructure')
    collector.lacksCloudResources = problem !== undefined && collector.lacksCloudResources !== false;
  if (!problem) return;
  const text = problem.body.includes(problem.message) ? problem.body : `${problem.message}\n${problem.body}`;
  collector.addDiagnosis(diagnoseStep(writer, name, text));
}

function diagnoseStep(writer: StepWriter, name: string, text: string): Diagnosis {
  if (writer === 'kubetest') return diagnoseOutput(text, name);
  // These fail in green runs too, and in red ones mostly as an effect.
  if (writer === 'cluster-check') return diagnosisOf('other', Rank.exit, `${name}\n${text.trim()}`, false);
  const [, , step] = CONTAINER_CASE.exec(name) ?? [];
  if (step === undefined) return diagnoseStepError(text, { title: name, phase: phaseOf(PHASE_CASE.exec(name)?.[1]) });
  // Observers and best-effort steps may fail. A step that failed the job is named again by its phase.
  const found = inStep(diagnoseOutput(text, name), { name: step, phase: null, reason: null });
  return { ...found, step: undefined, provesFailure: !step.includes('observer') && found.error.kind !== 'aborted' };
}
