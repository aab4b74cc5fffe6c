// Failures as Gomega and Go's tools print them.
import { groupFailures, type LooseFailure } from '../../src/group/group.js';

export const expected = (actual: string, relation: string, wanted?: string) =>
  `Expected\n    ${actual}\n${relation}${wanted ? `\n    ${wanted}` : ''}`;

export const timedOut = (text: string, seconds = 10, file = 'test/e2e/shop_test.go:40') =>
  `Timed out after ${seconds}.001s.\nThe function passed to Eventually failed at /go/src/widget/${file} with:\n${text}`;

export const notSuccess = (text: string) =>
  `Expected success, but got an error:\n    <*errors.errorString | 0xc000123abc>: \n    ${text}\n    {\n        s: ${JSON.stringify(text)},\n    }`;

export const testify = (error: string, messages = '') =>
  `store_test.go:31: \n    \tError Trace:\t/src/store_test.go:31\n    \tError:      \t${error.replaceAll('\n', '\n    \t            \t')}\n    \tTest:       \tTestStore${messages && `\n    \tMessages:   \t${messages}`}`;

export const REFUSED = notSuccess(
  'Post "https://127.0.0.1:40123/api/v1/namespaces": dial tcp 127.0.0.1:40123: connect: connection refused',
);

export const webhookError = (name: string, reason: string, service = 'widget-hooks') =>
  notSuccess(
    `Internal error occurred: failed calling webhook "${name}.kb.io": failed to call webhook: Post "https://${service}.widget-system.svc:443/mutate?timeout=10s": ${reason}`,
  );

export function failure(name: string | null, message: string, more: Partial<LooseFailure> = {}): LooseFailure {
  return {
    name,
    message,
    suite: null,
    location: null,
    repo: 'example-org/widget',
    job: null,
    ...more,
  };
}

/** The grouping as one letter a failure, in order of first appearance: `aab`. An ignored failure is `-`. */
export function shapeOf(ids: (string | null | undefined)[]) {
  const seen = [...new Set(ids.filter(Boolean))];
  return ids.map((id) => (id ? String.fromCharCode(97 + seen.indexOf(id)) : '-')).join('');
}

export const shape = (failures: LooseFailure[], rules = []) =>
  shapeOf(groupFailures(failures, () => rules).map((grouped) => grouped?.group));
