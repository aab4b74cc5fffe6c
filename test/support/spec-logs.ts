import { SECOND } from '../../src/model/time.js';

export const SPEC = 'Widget queue should finish a widget';
export const NS = 'e2e-w7k2p';
export const OTHER_NS = 'e2e-b4x9z';
export const UID = '0b8c7fd6-8370-4704-9ddb-cafb34a5b58c';
export const FILE = '/home/prow/go/src/github.com/example-org/widget/test/e2e/widget_test.go';
export const KUBELET = 'artifacts/worker/kubelet.log';
export const MANAGER = 'widget-system/widget-manager-6d4b8f9c7d-m2m2m';
export const TIMEOUT = 'Timed out after 30.001s.\nExpected\n    <v1.Phase>: Waiting\nto equal\n    <v1.Phase>: Spun';

export const podLog = (pod: string, restarts = 0, uid = UID.replace(/^./, 'f')) =>
  `artifacts/worker/pods/${pod.replace('/', '_')}_${uid}/main/${restarts}.log`;

type Spec = {
  name?: string;
  namespace?: string;
  from?: number;
  to?: number;
  message?: string | null;
  step?: string;
  output?: string[];
};

/** Writers of log lines, whose times are seconds from `zero`. The spec starts at 0 and fails at 40. */
export function specLogs(zero = Date.parse('2026-03-04T10:00:00Z')) {
  const iso = (at: number) => new Date(zero + at * SECOND).toISOString();
  const stamp = (at: number) => iso(at).replace(/^\d\d(\d\d)-(\d\d)-(\d\d)T(.*)Z$/, '$2/$3/$1 $4');
  const klog = (at: number, says: string) =>
    `I${iso(at).slice(5, 10).replace('-', '')} ${iso(at).slice(11, 23)}000     228 main.go:1] ${says}`;
  const zap = (at: number, message: string, name?: string, namespace = NS, fields = '') =>
    `${iso(at)}\tINFO\twidget/${message.length}.go:7\t${message}${name ? `\t{"widget": {"name":"${name}","namespace":"${namespace}"}${fields}}` : ''}`;
  const cri = (at: number, line: string) => `${iso(at)} stderr F ${line}`;

  function kubelet(at: number, says: string) {
    const [, day, month] = new Date(iso(at)).toUTCString().split(' ');
    return `${month} ${day} ${iso(at).slice(11, 19)} worker kubelet[228]: ${klog(at, says)}`;
  }

  /** A block of Ginkgo's verbose output. With a null `message`, the spec passes. */
  function spec({
    name = SPEC,
    namespace = NS,
    from = 0,
    to = 40,
    message = TIMEOUT,
    step = 'Checking',
    output = [],
  }: Spec = {}) {
    const isEarly = (line: string) => !(Date.parse(line.split('\t')[0]) > zero + to * SECOND);
    const body = [
      'Timeline >>',
      `"level"=0 "msg"="Created namespace" "namespace"="${namespace}"`,
      `STEP: Creating @ ${stamp(from)}`,
      `STEP: ${step} @ ${stamp(from + 1)}`,
      ...output.filter(isEarly),
      ...(message === null ? [] : [`[FAILED] in [It] - ${FILE}:60 @ ${stamp(to)}`]),
      ...output.filter((line) => !isEarly(line)),
      '<< Timeline',
      ...(message === null ? [] : ['', `[FAILED] ${message}`, `In [It] at: ${FILE}:60 @ ${stamp(to)}`]),
    ];
    const title =
      message === null
        ? [`• [${to - from}.000 seconds]`, name]
        : [`• [FAILED] [${to - from}.000 seconds]`, `[It] ${name}`];
    return ['-'.repeat(30), ...title, `${FILE}:40`, '', body.join('\n').replace(/^(?=.)/gm, '  '), '-'.repeat(30)].join(
      '\n',
    );
  }

  const pod = `pod="${NS}/spinner" podUID="${UID}"`;
  return {
    iso,
    klog,
    zap,
    cri,
    kubelet,
    spec,
    /** A controller's line, in its container's log. */
    said: (...line: Parameters<typeof zap>) => cri(line[0], zap(...line)),
    added: (at: number, name = `${NS}/spinner`) => kubelet(at, `"SyncLoop ADD" source="api" pods=["${name}"]`),
    deleted: (at: number, name = `${NS}/spinner`) => kubelet(at, `"SyncLoop DELETE" source="api" pods=["${name}"]`),
    exited: (at: number, code: number) =>
      kubelet(at, `"Generic (PLEG): container finished" podID="${UID}" exitCode=${code}`),
    status: (at: number, phase: string, more = '') =>
      kubelet(at, `"Status for pod updated successfully" ${pod} status={"phase":"${phase}"${more}}`),
    troubled: (at: number, error: string) => kubelet(at, `"Error syncing pod, skipping" err="${error}" ${pod}`),
  };
}
