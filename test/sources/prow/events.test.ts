import { expect, test } from 'vitest';
import { runUrlOfPubsub, runUrlOfStatus } from '../../../src/sources/prow/events.js';

const folder = 'logs/job/12';
const url = `https://prow.example.test/view/gs/ci-logs/${folder}`;
const gs = `gs://ci-logs/${folder}`;
const ignored = (cause: RegExp) => ({ ignored: expect.stringMatching(cause) });

test.each([
  ['success', url, { url }],
  ['failure', url, { url }],
  ['error', url, { url }],
  ['pending', url, ignored(/not finished/)],
  ['error', null, ignored(/no URL/)],
  ['success', 'https://github.example.test/o/r/pull/1#issuecomment-2', ignored(/not the URL of a Prow run/)],
])('a %s status with %s', (state, target_url, expected) => {
  expect(runUrlOfStatus({ state, target_url })).toEqual(expected);
});

const report = (data: object) => ({ message: { data: Buffer.from(JSON.stringify(data)).toString('base64') } });

test.each([
  [{ status: 'failure', gcs_path: gs, url }, { url: gs }],
  [{ status: 'aborted', gcs_path: '', url }, { url }],
  [{ status: 'triggered', gcs_path: gs }, ignored(/not finished/)],
  [{ status: 'error', gcs_path: '', url: '' }, ignored(/no URL/)],
  [{ status: 'success', gcs_path: `s3://ci-logs/${folder}` }, ignored(/S3/)],
])("Prow's report %j", (data, expected) => {
  expect(runUrlOfPubsub(report(data))).toEqual(expected);
});

test.each([
  ['OBJECT_FINALIZE', `${folder}/finished.json`, { url: gs }],
  ['OBJECT_DELETE', `${folder}/finished.json`, ignored(/finished\.json/)],
  ['OBJECT_FINALIZE', `${folder}/build-log.txt`, ignored(/finished\.json/)],
  ['OBJECT_FINALIZE', `${folder}/artifacts/e2e/step/finished.json`, ignored(/finished\.json/)],
])('the notification %s of %s', (eventType, objectId, expected) => {
  expect(runUrlOfPubsub({ message: { attributes: { eventType, bucketId: 'ci-logs', objectId } } })).toEqual(expected);
});

test('a malformed event is refused with its fault', () => {
  expect(() => runUrlOfStatus([])).toThrow(/status event is malformed/);
  expect(() => runUrlOfStatus({ state: 'failure', target_url: 7 })).toThrow(/target_url/);
  expect(() => runUrlOfPubsub({})).toThrow(/message/);
  expect(() => runUrlOfPubsub({ message: { data: '%%%' } })).toThrow(/base64/);
  expect(() => runUrlOfPubsub(report({ url }))).toThrow(/status/);
  expect(() => runUrlOfPubsub({ message: { attributes: { eventType: 'OBJECT_FINALIZE' } } })).toThrow(/bucketId/);
});
