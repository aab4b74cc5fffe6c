import { describe, expect, test } from 'vitest';
import { FILE, KUBELET, MANAGER, NS, OTHER_NS, podLog, SPEC, specLogs, UID } from '../support/spec-logs.js';
import { claimsOf, explained, type Files } from './explained.js';

const { iso, klog, zap, cri, kubelet, spec, said, added, deleted, exited, status, troubled } = specLogs();

const LOG = podLog(MANAGER);
const STARTED = said(-600, 'Starting manager');
const READY = ',"conditions":[{"type":"Ready","status":"True"}]';
const every = (step: number, from: number, to: number, line: (at: number) => string) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, index) => line(from + index * step));
const inOrder = (...lines: string[][]) => lines.flat().sort();
const beats = (to: number) => every(2, -20, to, (at) => said(at, 'Cycle done'));
const earlier = (more = {}) =>
  spec({ name: 'Widget queue should hold a widget', namespace: OTHER_NS, from: -30, to: -1, message: null, ...more });
const race = (frame: string) => [
  '==================',
  'WARNING: DATA RACE',
  'Write at 0x00c0 by goroutine 7:',
  '  example.org/widget/cache.(*Cache).Add()',
  `      ${frame} +0x80`,
  'Previous read at 0x00c0 by goroutine 9:',
  '  runtime.mapaccess1()',
  '  example.org/widget/cache.(*Cache).Get()',
  '==================',
];
const event = (at: number, object: string, kind: string, reason: string, message: string) => {
  const [namespace, name] = object.split('/');
  return { firstTimestamp: iso(at), involvedObject: { kind, name, namespace }, message, reason };
};
const events = (...items: object[]) => ({
  'artifacts/e2e/gather-extra/artifacts/events.json': JSON.stringify({ items }, null, 4),
});

/** The logs, the one finding that they give, and a piece of the first line that it cites. */
const FOUND: [name: string, files: Files, finding: string, cites: string][] = [
  [
    'a pod that ended in time, and was reported late',
    { [KUBELET]: [added(1), status(3, 'Running'), exited(38, 0), deleted(40.5), status(45, 'Succeeded')] },
    'late: The pod `spinner` was marked Succeeded 5.0 s after the spec gave up; its slowest stage, 35.0 s, was from its start to the kubelet seeing its container end.',
    '"phase":"Succeeded"',
  ],
  [
    'a pod that became ready late',
    { [KUBELET]: [added(1), status(3, 'Running'), status(40.4, 'Running', READY), deleted(41)] },
    'late: The pod `spinner` was marked Ready 0.40 s after the spec gave up; its slowest stage, 37.4 s, was from its start to being marked Ready.',
    '"Ready"',
  ],
  [
    'a slow image pull, known only from events',
    events(
      event(2, `${NS}/spinner`, 'Pod', 'Pulling', 'Pulling image "spin"'),
      event(42, `${NS}/spinner`, 'Pod', 'Pulled', 'Successfully pulled image "spin"'),
      event(43, `${NS}/spinner`, 'Pod', 'Started', 'Started container main'),
    ),
    'late: The pod `spinner` started 3.0 s after the spec gave up; its slowest stage, 40.0 s, was from the start of its image pull to the end of its image pull.',
    'Started container',
  ],
  [
    'a late start, and not a pull of an image that was there already',
    {
      [KUBELET]: [
        added(1),
        kubelet(42, `"Event occurred" pod="${NS}/spinner" reason="Pulled" message="Image already present"`),
        status(43, 'Running'),
      ],
    },
    'late: The pod `spinner` started 3.0 s after the spec gave up; its slowest stage, 42.0 s, was from reaching its node to its start.',
    'Running',
  ],
  [
    "the awaited state, in envtest's lines",
    {
      'build-log.txt': spec({
        output: [zap(2, 'Created', 'a'), zap(40.2, 'Changed', 'a', NS, ', "from": "Waiting", "to": "Spun"')],
      }),
    },
    'late: `a` was logged as `Spun` 0.20 s after the spec gave up its wait of 30.0 s.',
    '"to": "Spun"',
  ],
  [
    'a container that ran again',
    { [LOG]: [STARTED, said(9, 'Reconcile', 'a')], [podLog(MANAGER, 1)]: [said(12, 'Starting manager')] },
    `restart: \`${MANAGER}\` was restarted 28.0 s before the failure.`,
    'Starting manager',
  ],
  [
    'a rollout just before the spec',
    {
      [LOG]: [STARTED],
      [KUBELET]: [added(-10, 'widget-system/widget-manager-7f7f7f7f7f-n3n3n'.replace(/3/g, '4')), deleted(-2, MANAGER)],
    },
    'restart: `widget-system/widget-manager-7f7f7f7f7f-n4n4n` began a rollout 50.0 s before the failure.',
    'SyncLoop ADD',
  ],
  [
    'a change of leader',
    { [LOG]: [STARTED, cri(20, klog(20, '"Successfully acquired lease" lock="widget-system/lock"'))] },
    `restart: \`${MANAGER}\` took over as leader 20.0 s before the failure.`,
    'acquired lease',
  ],
  [
    'an exit that the kubelet tells by UID alone',
    {
      [KUBELET]: [added(1), exited(5, 2)],
      [podLog(`${NS}/spinner`, 0, UID)]: [cri(4, 'cannot open /data'), cri(4.5, 'bye now, all of you')],
    },
    'pod: A container of the pod `spinner` exited with code 2 35.0 s before the failure, after logging `cannot open /data`.',
    'exitCode=2',
  ],
  [
    'a pod out of memory',
    { [KUBELET]: [added(1), exited(5, 137), status(6, 'Failed', ',"reason":"OOMKilled"')] },
    'pod: The pod `spinner` was killed for lack of memory 34.0 s before the failure.',
    'OOMKilled',
  ],
  [
    'an eviction',
    events(event(9, `${NS}/spinner`, 'Pod', 'Evicted', 'The node was low on resource: memory.')),
    'pod: The pod `spinner` was evicted 31.0 s before the failure.',
    'low on resource',
  ],
  [
    'an image that never came',
    { [KUBELET]: [added(1), troubled(2, 'ErrImagePull: 502'), troubled(30, 'ImagePullBackOff')] },
    'pod: The pod `spinner` could not pull its image, from 38.0 s before the failure on: `ErrImagePull: 502`.',
    'ErrImagePull',
  ],
  [
    "an earlier spec's object on this spec's shelf",
    {
      'build-log.txt': [earlier(), spec()],
      [LOG]: [
        STARTED,
        said(2, 'Queued', 'a', NS, ', "on": "rack-x2x2x"'),
        ...every(9, 3, 39, (at) => said(at, 'Counted', 'old', OTHER_NS, ', "on": "rack-x2x2x"')),
      ],
    },
    `neighbour: \`${OTHER_NS}/old\` was still being handled 39.0 s into this spec; it belongs to the spec \`Widget queue should hold a widget\`, which ran earlier.`,
    '"old"',
  ],
  [
    "a list that holds another spec's object",
    {
      'build-log.txt': [
        earlier(),
        spec({ message: `Timed out after 30.001s.\nExpected\n    <[]string>: ["${OTHER_NS}/old"]\nto be empty` }),
      ],
    },
    `neighbour: The failure names \`${OTHER_NS}\`, the namespace of the spec \`Widget queue should hold a widget\`, which ran earlier.`,
    OTHER_NS,
  ],
  [
    'a panic in a line that the runtime split',
    {
      [LOG]: [
        STARTED,
        `${iso(3)} stderr P ${zap(3, 'Observed a panic')}\t{"panic": "index out `,
        cri(3, `of range", "namespace": "${NS}"}`),
      ],
    },
    `first-error: \`${MANAGER}\` panicked 37.0 s before the failure: \`index out of range\`.`,
    'Observed a panic',
  ],
  [
    'a race that the spec reached',
    { 'artifacts/race.12': race(`${FILE}:51`) },
    'first-error: The race detector reported a data race between `cache.(*Cache).Add` and `cache.(*Cache).Get`, reached from this spec.',
    'DATA RACE',
  ],
  [
    'an object that was to be looked at again',
    { [LOG]: inOrder(beats(45), [said(11, 'Checking again later', 'a', NS, ', "after": "5s"')]) },
    `silence: \`${NS}/a\` was not logged in the last 29.0 s before the failure, though its last line asks for another look in 5.0 s.`,
    'Checking again',
  ],
  [
    "an error that keeps coming on the spec's object",
    { [LOG]: [STARTED, ...every(5, 1, 39, (at) => said(at, 'Reconciler error', 'a').replace('INFO', 'ERROR'))] },
    "error: This run logs `Reconciler error` for `a` 8 times in 35.0 s of the spec's wait.",
    'Reconciler error',
  ],
  [
    'a look that did not poll',
    { 'build-log.txt': spec({ message: 'Expected\n    <int>: 1\nto equal\n    <int>: 2' }) },
    'assertion: The assertion looked once and did not poll.',
    'Expected',
  ],
  [
    'a conflict',
    {
      'build-log.txt': spec({
        message: 'Expected success, but got an error:\n    the object has been modified; please apply',
      }),
    },
    'assertion: An update was refused because the object had changed since it was read, and was not tried again.',
    'has been modified',
  ],
  [
    'a wait far shorter than those of its suite',
    {
      'build-log.txt': [
        ...[1, 2, 3].map((n) => earlier({ name: `Other ${n}`, to: -n, message: 'Timed out after 45.000s.' })),
        spec({ message: 'Timed out after 1.000s.' }),
      ],
    },
    'assertion: It waited 1.0 s, while 3 other specs of this run each spent 45.0 s or more on one step.',
    'Timed out',
  ],
];

const NOTHING: [name: string, files: Files][] = [
  [
    'errors that were soon got over',
    { [LOG]: [STARTED, ...every(1, 1, 4, (at) => said(at, 'Reconciler error', 'a').replace('INFO', 'ERROR'))] },
  ],
  [
    'a download that failed earlier in the job',
    { 'build-log.txt': ['Error response from daemon: manifest unknown', spec()] },
  ],
  ['a controller with nothing left to do', { [LOG]: inOrder(beats(10), [said(3, 'Reconcile', 'a')]) }],
  [
    "a word of the step's text, logged by the clean-up",
    {
      'build-log.txt': spec({
        step: 'Checking the widget is finished',
        output: [zap(40.1, 'Orphaned; finishing', 'a')],
      }),
    },
  ],
  [
    'a pod that clean-up ended',
    { [KUBELET]: [added(1), status(3, 'Running'), deleted(40.1), exited(41, 0), status(42, 'Succeeded')] },
  ],
  ['a pod that the spec itself killed', { [KUBELET]: [added(1), status(3, 'Running'), deleted(5), exited(6, 137)] }],
  [
    'a crash that the spec asks for',
    {
      'build-log.txt': spec({ name: `${SPEC} that crashes` }),
      [KUBELET]: [added(1), status(2, 'Running'), exited(5, 1)],
    },
  ],
  [
    'an image that came at the second try',
    { [KUBELET]: [added(1), troubled(2, 'ErrImagePull'), status(15, 'Running')] },
  ],
  [
    'a pod of a namespace with a longer name',
    { [KUBELET]: [kubelet(2, `"Error" err="ErrImagePull" pod="${NS}x/spinner"`)] },
  ],
  [
    'a state that clean-up brought about',
    { [LOG]: [said(40.1, 'Widget delete event', 'b'), said(41, 'Changed', 'a', NS, ', "to": "Spun"')] },
  ],
  ['a state that it left', { [LOG]: [said(41, 'Changed', 'a', NS, ', "from": "Spun", "to": "Cold"')] }],
  [
    'a restart minutes before, and one after',
    { [podLog(MANAGER, 1)]: [said(-300, 'Starting manager')], [podLog(MANAGER, 2)]: [said(50, 'Starting manager')] },
  ],
  [
    'the first start of a controller',
    { [LOG]: [said(-20, 'Starting manager'), cri(-18, klog(-18, '"Successfully acquired lease"'))] },
  ],
  ['a restart of something else', { [podLog('monitoring/exporter-x2x2x', 1)]: [said(12, 'Starting exporter')] }],
  ["a panic on another spec's object", { [LOG]: [STARTED, said(3, 'Observed a panic', 'b', OTHER_NS)] }],
  ['a race in another test', { 'artifacts/race.12': race('/src/test/e2e/other_test.go:51') }],
  [
    'a spec that merely runs alongside',
    {
      'build-log.txt': [earlier({ to: 35 }), spec()],
      [LOG]: every(3, 1, 34, (at) => said(at, 'Slot still in use', 'b', OTHER_NS)),
    },
  ],
  [
    "the end of the last spec's objects",
    {
      'build-log.txt': [
        earlier(),
        spec({ output: [zap(0.1, 'Reconcile', 'old', OTHER_NS), zap(0.2, 'Reconcile', 'old', OTHER_NS)] }),
      ],
    },
  ],
  [
    'an object with nothing left to do',
    { [LOG]: inOrder(beats(45), [said(1, 'Created', 'a'), said(2, 'Queued up', 'a')]) },
  ],
  [
    'retries that back off',
    {
      [LOG]: inOrder(
        beats(45),
        [1, 1.6, 2.8, 5.2, 10].map((at) => said(at, 'Reconcile', 'a')),
      ),
    },
  ],
];

describe('one finding', () => {
  test.each(FOUND)('%s', async (_, files, finding, cites) => {
    const findings = claimsOf(await explained(files));
    expect(findings.map(({ kind, text }) => `${kind}: ${text}`)).toEqual([finding]);
    expect(findings[0].lines[0].text).toContain(cites);
  });
});

describe('no finding', () => {
  test.each(NOTHING)('%s', async (_, files) => {
    expect(claimsOf(await explained(files))).toEqual([]);
  });
});
