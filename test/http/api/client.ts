import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { expect } from 'vitest';
import type { Context } from '../../../src/context.js';
import { answer } from '../../../src/http/app.js';
import type { Work } from '../../../src/tasks/work.js';

export const ORIGIN = 'http://flakehound.test';

const ajv = formats(new Ajv2020({ strict: false, allErrors: true }));
const escapePointer = (key: string) => encodeURIComponent(key.replaceAll('/', '~1'));
// The promise is kept, not its value, so that requests made side by side load the document once.
let served;

async function loadDocument(context: Context) {
  const response = await answer(new Request(`${ORIGIN}/openapi.json`), context, { send: async () => {} });
  const document = await response.json();
  ajv.addSchema(document, 'api');
  return document;
}

async function expectDocumented(context: Context, request: Request, response: Response, body: unknown) {
  served ??= loadDocument(context);
  const { paths } = await served;
  const { pathname } = new URL(request.url);
  const path = Object.keys(paths).find((each) => new RegExp(`^${each.replace(/\{\w+\}/g, '[^/]+')}$`).test(pathname));
  const method = request.method.toLowerCase();
  const documented = paths[path ?? '']?.[method]?.responses[response.status];
  expect(documented, `${response.status} from ${method} ${request.url}: ${JSON.stringify(body)}`).toBeDefined();
  if (!documented.content) return expect(body).toBeNull();
  const mediaType = response.headers.get('content-type')?.split(';')[0];
  expect(Object.keys(documented.content)).toContain(mediaType);
  const pointer = ['paths', path, method, 'responses', response.status, 'content', mediaType, 'schema'];
  const validate = ajv.getSchema(`api#/${pointer.map((key) => escapePointer(String(key))).join('/')}`);
  expect(validate?.(body), ajv.errorsText(validate?.errors)).toBe(true);
}

/** Calls the whole app, and checks every answer against the OpenAPI document that it serves. */
export function apiClient(context: Context) {
  const queued: Work[] = [];
  const send = (request: Request) => answer(request, context, { send: async (work) => void queued.push(...work) });

  async function call(path: string, init?: RequestInit) {
    const request = new Request(new URL(path, ORIGIN), init);
    const response = await send(request);
    const text = await response.text();
    const body = text === '' ? null : JSON.parse(text);
    await expectDocumented(context, request, response, body);
    return { status: response.status, headers: response.headers, body };
  }

  async function get(path: string) {
    const { status, body } = await call(path);
    expect(status, JSON.stringify(body)).toBe(200);
    return body;
  }

  /** The items of every page. `between` runs after each page but the last. */
  async function all(path: string, between = async (_items) => {}) {
    const url = new URL(path, ORIGIN);
    const items = [];
    for (;;) {
      const page = await get(url.href);
      items.push(...page.items);
      if (page.next === null) return items;
      await between(items);
      url.searchParams.set('cursor', page.next);
    }
  }

  return { call, get, all, send, queued };
}
