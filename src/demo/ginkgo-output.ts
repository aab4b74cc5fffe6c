import { escapeUTF8 } from 'entities';
import { type Instant, MINUTE, SECOND } from '../model/time.js';
import type { ClusterLog } from './cluster-logs.js';
import { roll, suffixOf } from './dice.js';
import { CHECKOUT, type GinkgoSuite, type Spec } from './project.js';
import type { PlannedRun } from './schedule.js';
import { skipsSpec, TROUBLES } from './troubles.js';

type Step = { text: string; at: Instant };
type Failure = { message: string; location: string; passesOnRetry: boolean };
type SpecRun = {
  spec: Spec;
  declaredAt: string;
  start: Instant;
  end: Instant;
  steps: Step[];
  failure: Failure | null;
  logs: ClusterLog[];
};

const PROCESSES = 2;
const DIVIDER = '-'.repeat(30);

/** `12/25/26 19:17:18.218` */
function stamp(at: Instant): string {
  return new Date(at).toISOString().replace(/^\d\d(\d\d)-(\d\d)-(\d\d)T(.*)Z$/, '$2/$3/$1 $4');
}

const seconds = (from: Instant, to: Instant): string => ((to - from) / SECOND).toFixed(3);
const labelsOf = ({ labels }: Spec): string => `[${labels.join(', ')}]`;
const markedName = (spec: Spec): string => `${spec.container} [It] ${spec.text} ${labelsOf(spec)}`;
const plainName = (spec: Spec): string => `${spec.container} ${spec.text} ${labelsOf(spec)}`;
const isFailed = ({ failure }: SpecRun): boolean => failure !== null && !failure.passesOnRetry;

/** Each spec goes to whichever process is free first. */
function execute(suite: GinkgoSuite, run: PlannedRun, startedAt: Instant): SpecRun[] {
  const freeAt: Instant[] = Array(PROCESSES).fill(startedAt);
  const usual = (run.job.minutes * MINUTE * 0.6 * PROCESSES) / suite.specs.length;
  return suite.specs
    .filter(({ text }) => !skipsSpec(run, text))
    .map((spec) => {
      const start = Math.min(...freeAt);
      const end = start + Math.round(usual * (0.8 + 0.4 * roll(run.key, spec.text, 'duration')));
      freeAt[freeAt.indexOf(start)] = end;
      const file = `${CHECKOUT}/${suite.folder}/${spec.file}`;
      const trouble = run.troubles.find(({ test }) => test === spec.text);
      const names = { namespace: `e2e-${suffixOf(run.key, spec.text)}`, suffix: suffixOf(run.key, spec.line) };
      const failure = trouble && {
        message: trouble.message(names),
        location: `${file}:${spec.line + 41}`,
        passesOnRetry: trouble.passesOnRetry ?? false,
      };
      const script = trouble ?? TROUBLES.find(({ test, logs }) => test === spec.text && logs);
      const texts = script ? [`Creating namespace "${names.namespace}"`, ...(script.steps ?? [])] : [];
      const steps = texts.map((text, index) => ({
        text,
        at: start + Math.round(((end - start) * index) / (texts.length * 3)),
      }));
      const scene = { ...names, start, lastStep: steps.at(-1)?.at ?? start, failedAt: trouble ? end : null };
      return {
        spec,
        declaredAt: `${file}:${spec.line}`,
        start,
        end,
        steps,
        failure: failure ?? null,
        logs: script?.logs?.(scene) ?? [],
      };
    });
}

function failureText({ end }: SpecRun, failure: Failure, preface = ''): string {
  return `[FAILED] ${preface}${failure.message}\nIn [It] at: ${failure.location} @ ${stamp(end)}`;
}

function consoleBlock(suite: GinkgoSuite, specRun: SpecRun): string {
  const { spec, declaredAt, start, end, failure } = specRun;
  if (!failure) return '•';
  const took = `[${seconds(start, end)} seconds]`;
  const details = [
    'Timeline >>',
    ...specRun.steps.map(({ text, at }) => `STEP: ${text} @ ${stamp(at)}`),
    `[FAILED] in [It] - ${failure.location} @ ${stamp(end)}`,
    '<< Timeline',
    '',
    failureText(specRun, failure),
  ];
  const block = failure.passesOnRetry
    ? [`↺ [FLAKEY TEST - TOOK ${suite.attempts} ATTEMPTS TO PASS] ${took}`, plainName(spec), declaredAt]
    : [`• [FAILED] ${took}`, markedName(spec), declaredAt, '', details.join('\n').replace(/^(?=.)/gm, '  ')];
  return `\n${[DIVIDER, ...block, DIVIDER].join('\n')}\n`;
}

function consoleOutput(suite: GinkgoSuite, title: string, specRuns: SpecRun[], took: string): string {
  const heading = `Running Suite: ${title} - ${CHECKOUT}/${suite.folder}`;
  const failed = specRuns.filter(isFailed);
  const flaked = specRuns.filter(({ failure }) => failure?.passesOnRetry).length;
  const total = specRuns.length;
  const summary = failed.flatMap(({ spec, failure }) => [`  [FAIL] ${markedName(spec)}`, `  ${failure?.location}`]);
  const counts = [
    `${total - failed.length} Passed`,
    `${failed.length} Failed`,
    ...(flaked ? [`${flaked} Flaked`] : []),
  ];
  return [
    heading,
    '='.repeat(heading.length),
    `Will run ${total} of ${suite.specs.length} specs`,
    `Running in parallel across ${PROCESSES} processes`,
    specRuns.map((specRun) => consoleBlock(suite, specRun)).join(''),
    ...(failed.length ? [`Summarizing ${failed.length} Failure${failed.length > 1 ? 's' : ''}:`, ...summary] : []),
    '',
    `Ran ${total} of ${suite.specs.length} Specs in ${took} seconds`,
    `${failed.length ? 'FAIL!' : 'SUCCESS!'} -- ${counts.join(' | ')} | 0 Pending | ${suite.specs.length - total} Skipped`,
    '',
    `Test Suite ${failed.length ? 'Failed' : 'Passed'}`,
  ].join('\n');
}

function timeline(specRun: SpecRun): string {
  const { spec, declaredAt, start, end, failure } = specRun;
  const node = `[It] ${spec.text} - ${declaredAt}`;
  const enter = (at: Instant): string => `> Enter ${node} @ ${stamp(at)}`;
  const exit = `< Exit ${node} @ ${stamp(end)} (${seconds(start, end)}s)`;
  const steps = specRun.steps.map(({ text, at }) => `STEP: ${text} - ${declaredAt} @ ${stamp(at)}`);
  if (!failure) return [enter(start), ...steps, exit].join('\n');
  if (!failure.passesOnRetry) return [enter(start), ...steps, failureText(specRun, failure), exit].join('\n');
  const firstAttempt = [enter(start), ...steps, failureText(specRun, failure, 'Failure recorded during attempt 1:\n')];
  return [...firstAttempt, exit, '', `Attempt #1 Failed.  Retrying ↺ @ ${stamp(end)}`, '', enter(end), exit].join('\n');
}

function testCase(title: string, specRun: SpecRun): string {
  const { spec, start, end, failure } = specRun;
  const failed = failure && !failure.passesOnRetry;
  const name = escapeUTF8(`[It] ${plainName(spec)}`);
  return [
    `<testcase name="${name}" classname="${title}" status="${failed ? 'failed' : 'passed'}" time="${seconds(start, end)}">`,
    failed ? `<failure message="" type="failed">${escapeUTF8(failureText(specRun, failure))}\n</failure>` : '',
    `<system-err>${escapeUTF8(timeline(specRun))}\n</system-err></testcase>`,
  ].join('');
}

function skippedCase(title: string, spec: Spec): string {
  const name = escapeUTF8(`[It] ${plainName(spec)}`);
  return `<testcase name="${name}" classname="${title}" status="skipped" time="0"><skipped message="skipped"></skipped></testcase>`;
}

/** What Ginkgo 2 prints at its default verbosity, and the JUnit report that it writes. */
export function ginkgoOutput(
  suite: GinkgoSuite,
  run: PlannedRun,
  startedAt: Instant,
): { log: string; junit: string; clusterLogs: ClusterLog[] } {
  const title = run.job.kubernetes ? `${suite.title}: v${run.job.kubernetes}` : suite.title;
  const specRuns = execute(suite, run, startedAt);
  const took = seconds(startedAt, Math.max(...specRuns.map(({ end }) => end)));
  const skipped = suite.specs.filter(({ text }) => skipsSpec(run, text));
  const totals = `tests="${suite.specs.length}" errors="0" failures="${specRuns.filter(isFailed).length}" time="${took}"`;
  const junit = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `<testsuite name="${title}" package="${CHECKOUT}/${suite.folder}" ${totals}>`,
    ...specRuns.map((specRun) => testCase(title, specRun)),
    ...skipped.map((spec) => skippedCase(title, spec)),
    '</testsuite>',
    '</testsuites>',
  ].join('\n');
  return {
    log: consoleOutput(suite, title, specRuns, took),
    junit,
    clusterLogs: specRuns.flatMap(({ logs }) => logs),
  };
}
