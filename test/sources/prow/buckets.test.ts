import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { jwtVerify } from 'jose';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { localBucket } from '../../../src/node/local-bucket.js';
import { openBucket, openGcsBucket } from '../../../src/node/open-bucket.js';
import { type Bucket, type ListOptions, readObject, readText } from '../../../src/sources/prow/bucket.js';
import { BUCKET, testConfig } from '../../support/context.js';
import { type Fault, startFakeGcs } from '../../support/fake-gcs.js';
import { type BucketObjects, writeObjects } from '../../support/prow-runs.js';

const large = randomBytes(2_000_000);
const objects: BucketObjects = [
  ['logs/a/1/build-log.txt', 'one'],
  ['logs/a/2/artifacts/x y+#?é.xml', 'odd'],
  ['logs/a/3/empty', ''],
  ['logs/a/latest-build.txt', '3'],
  ['logs/ab/1/large', large],
];
const gcs = await startFakeGcs({ pageSize: 2 });
const env = { GCS_ENDPOINT: gcs.url };
const remote = await openGcsBucket(BUCKET, env);
const scratch = mkdtempSync(join(tmpdir(), 'flakehound-'));
const copy = join(scratch, 'a copy');
writeObjects(copy, objects);

beforeEach(() => {
  gcs.reset();
  gcs.put(objects);
});
afterAll(async () => {
  await gcs.close();
  rmSync(scratch, { recursive: true });
});

async function names(bucket: Bucket, options: ListOptions) {
  const found = [];
  for await (const page of bucket.list(options)) found.push(...page.prefixes, ...page.objects.map(({ name }) => name));
  return found.sort();
}

const isLargeIntact = async (bucket: Bucket) => (await readObject(bucket, 'logs/ab/1/large', buffer))?.equals(large);

describe.each([
  ['GCS', remote],
  ['a local copy', localBucket(copy)],
])('%s', (_, bucket) => {
  test('lists by prefix, delimiter and offset', async () => {
    expect(await names(bucket, { prefix: 'logs/' })).toEqual(objects.map(([name]) => name));
    expect(await names(bucket, { prefix: 'logs/a', delimiter: '/' })).toEqual(['logs/a/', 'logs/ab/']);
    expect(await names(bucket, { prefix: 'logs/a/', delimiter: '/', startOffset: 'logs/a/2' })).toEqual([
      'logs/a/2/',
      'logs/a/3/',
      'logs/a/latest-build.txt',
    ]);
    expect(await names(bucket, { prefix: 'nothing/' })).toEqual([]);
  });

  test('reads objects, and gives null for anything else', async () => {
    expect(await readText(bucket, 'logs/a/2/artifacts/x y+#?é.xml')).toBe('odd');
    expect(await readText(bucket, 'logs/a/3/empty')).toBe('');
    expect(await isLargeIntact(bucket)).toBe(true);
    for (const name of ['logs/a/9', 'logs/a', 'logs/a/3/empty/below']) expect(await bucket.open(name)).toBeNull();
  });
});

describe('a local copy', () => {
  test('refuses a name that leads out of it', async () => {
    writeObjects(scratch, [['outside.txt', 'not in the bucket']]);
    await expect(localBucket(copy).open('logs/../../outside.txt')).rejects.toThrow(/not a name inside the bucket/);
    await expect(names(localBucket(copy), { prefix: '../' })).rejects.toThrow(/not a name inside the bucket/);
  });

  test('is opened from its URL, and a missing one is named', async () => {
    const open = (bucket: string) =>
      openBucket(testConfig({}, { prow: { url: 'https://p.example.test', bucket } }), {});
    expect(await readText(await open(pathToFileURL(copy).href), 'logs/a/1/build-log.txt')).toBe('one');
    await expect(open(`${pathToFileURL(copy)}/typo`)).rejects.toThrow(/prow\.bucket: there is no folder .*typo/);
  });
});

describe('GCS', () => {
  const failOnce = (fault: Fault) => {
    const first = gcs.requests.length + 1;
    gcs.setFaults(() => gcs.requests.length === first && fault);
  };

  test('inflates an object that is stored compressed', async () => {
    gcs.put([['zipped.txt', 'plain again']], { gzip: true });
    expect(await readText(remote, 'zipped.txt')).toBe('plain again');
  });

  test.each<Fault>([429, 500, 503, 'reset', 'cut', 'stall', 'silence', 'empty-page'])('rides out %s', async (fault) => {
    const impatient = await openGcsBucket(BUCKET, env, 500);
    failOnce(fault);
    expect(await isLargeIntact(impatient)).toBe(true);
    failOnce(fault);
    expect(await names(impatient, { prefix: 'logs/' })).toHaveLength(objects.length);
  });

  test.each([false, true])('a cut download throws as such, not as a stall (gzip: %s)', async (gzip) => {
    gcs.put([['cut', large]], { gzip });
    gcs.setFaults(() => 'cut');
    await expect(readObject(remote, 'cut', buffer)).rejects.toThrow(/cut short/);
  });

  test('giving up one download closes its connection and spares the others', async () => {
    let closed = false;
    function* chunks() {
      try {
        for (;;) yield large;
      } finally {
        closed = true;
      }
    }
    gcs.put([['endless', { size: 1e12, chunks }]]);
    const other = await remote.open('logs/ab/1/large');
    for await (const _ of (await remote.open('endless')) ?? []) break;
    await vi.waitFor(() => expect(closed).toBe(true), 10_000);
    expect(other && (await buffer(other)).equals(large)).toBe(true);
  });

  test('a download that drips is given up like one that stalls', async () => {
    async function* chunks() {
      for (;;) yield await setTimeout(50, Buffer.from('.'));
    }
    gcs.put([['drip', { size: 1e6, chunks }]]);
    await expect(readObject(await openGcsBucket(BUCKET, env, 300), 'drip', buffer)).rejects.toThrow(/too slowly/);
    expect(gcs.requests).toHaveLength(4);
  });

  test('a slow reader is no stall', async () => {
    const bytes = await (await openGcsBucket(BUCKET, env, 500)).open('logs/ab/1/large');
    await setTimeout(700);
    expect(bytes && (await buffer(bytes)).length).toBe(large.length);
  });

  test('a refusal is explained and not retried', async () => {
    gcs.setFaults(() => 403);
    await expect(readText(remote, 'x')).rejects.toThrow(/403; a private bucket needs valid GCS_CREDENTIALS/);
    expect(gcs.requests).toHaveLength(1);
    gcs.setFaults();
    await expect(names(await openGcsBucket('typo', env), { prefix: '' })).rejects.toThrow(/no such bucket/);
  });

  test("signs its requests with a service account's key, for reading only", async () => {
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const key = {
      client_email: 'reader@example.test',
      private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    };
    await readText(await openGcsBucket(BUCKET, { ...env, GCS_CREDENTIALS: JSON.stringify(key) }), 'x');
    const { payload } = await jwtVerify(gcs.requests[0].authorization?.replace('Bearer ', '') ?? '', publicKey);
    expect(payload).toMatchObject({ iss: key.client_email, scope: expect.stringMatching(/devstorage\.read_only$/) });
  });

  test('is anonymous by default, and names bad credentials without quoting them', async () => {
    await readText(remote, 'x');
    expect(gcs.requests.map(({ authorization }) => authorization)).toEqual([undefined]);
    await expect(openGcsBucket(BUCKET, { ...env, GCS_CREDENTIALS: 'hunter2' })).rejects.toThrow(
      /^GCS_CREDENTIALS must hold a service account's JSON key, with client_email and private_key$/,
    );
  });
});
