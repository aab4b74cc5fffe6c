import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/model/time.js';
import { configText } from '../support/context.js';
import { startFakeGcs } from '../support/fake-gcs.js';
import { prowRun } from '../support/prow-runs.js';
import { RUNTIMES, until } from '../support/runtimes.js';
import { KUBELET, SPEC, specLogs, TIMEOUT } from '../support/spec-logs.js';
import { FLAKY, OWN_BUG, PULLS, RELEASE, week } from '../support/week.js';

const NOW = Date.now();
let gcs;
let services = [];
const clients = [];

function lateRun() {
  const startedAt = NOW - 30 * HOUR;
  const { spec, added, status, exited } = specLogs(startedAt + 5 * MINUTE);
  const kubelet = [added(1), status(3, 'Running'), exited(38, 0), status(45, 'Succeeded')].join('\n');
  const files = { [KUBELET]: kubelet, 'artifacts/junit.xml': null };
  return { job: 'periodic-widget-pods', startedAt, failed: [{ name: SPEC, message: TIMEOUT }], log: spec(), files };
}

const get = async ({ url }, path: string) => (await fetch(`${url}${path}`)).json();
const flakeOf = async (service, name: string) =>
  (await get(service, '/v1/flakes')).items.find(({ title }) => title === name);

beforeAll(async () => {
  const runs = [...week(NOW), lateRun()].map(prowRun);
  gcs = await startFakeGcs();
  gcs.put(runs.flatMap(({ objects }) => objects));
  const config = configText({}, { dashboard_url: 'https://flakes.example.test' });
  services = await Promise.all(RUNTIMES.map(({ start }) => start(config, { GCS_ENDPOINT: gcs.url })));
  for (const service of services) {
    await until(async () => {
      await service.tick();
      const { pending } = await get(service, '/healthz');
      return pending === 0 && (await get(service, '/v1/flakes')).items.length === 6;
    });
  }
});

afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await Promise.all(services.map((service) => service.close()));
  await gcs.close();
});

test('both runtimes explain a failure from its kubelet log', async () => {
  for (const service of services) {
    const { id } = await flakeOf(service, SPEC);
    const explained = await until(async () => {
      await service.tick();
      const text = JSON.stringify(await get(service, `/v1/flakes/${id}/explanation`));
      return text.includes('"late"') && text;
    });
    expect(explained).toContain('5.0 s after the spec gave up');
  }
});

describe.each([
  ['the older protocol', {}],
  ['the newest protocol', { versionNegotiation: { mode: 'auto' } }],
])('an MCP client of %s', (_, options) => {
  let connected;
  beforeAll(async () => {
    connected = await Promise.all(
      services.map(async ({ url }) => {
        const client = new Client({ name: 'test', version: '1' }, options);
        await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url)));
        return client;
      }),
    );
    clients.push(...connected);
  });

  /** The answer that Node and workerd agree on, but for the minute at which each was asked. */
  async function ask(name: string, input: object) {
    const [onNode, inWorkerd] = await Promise.all(
      connected.map((client) => client.callTool({ name, arguments: input })),
    );
    const timeless = (answer) => JSON.stringify(answer).replace(/\d{4}-\d\d-\d\d \d\d:\d\d|runs\/\d+/g, '');
    expect(timeless(inWorkerd)).toBe(timeless(onNode));
    return onNode;
  }

  test('is offered tools that only read', async () => {
    const { tools } = await connected[1].listTools();
    expect(tools.map(({ annotations }) => annotations.readOnlyHint)).toEqual([true, true, true, true]);
  });

  test('gets the same answers from both runtimes', async () => {
    const facts = async (name: string, input: object) => (await ask(name, input)).structuredContent;
    const logOf = (failure) => prowRun({ failed: [failure] }).objects.find(([name]) => name.endsWith('.txt'))[1];
    expect(await facts('check_failure', { text: logOf(FLAKY) })).toMatchObject({ hasNew: false });
    expect(await facts('check_failure', { text: logOf(OWN_BUG) })).toMatchObject({ hasNew: true });
    expect(await facts('check_pull_request', { number: PULLS.flaked })).toMatchObject({ hasNew: false });
    expect(await facts('check_pull_request', { number: PULLS.ownBug })).toMatchObject({ hasNew: true });
    expect(await facts('branch_health', { branch: RELEASE })).toMatchObject({ healthy: false });
    expect(await facts('branch_health', { branch: 'main' })).toHaveProperty('text');
    const { text } = await facts('explain_flake', { id: (await flakeOf(services[0], SPEC)).id });
    expect(text).toMatch(/untrusted/i);
    expect(text).toContain('5.0 s after the spec gave up');
  });

  test('is told which PR is unknown', async () => {
    expect(await ask('check_pull_request', { number: 999 })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('999') }],
    });
  });
});
