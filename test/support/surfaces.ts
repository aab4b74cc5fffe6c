import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect } from 'vitest';
import type { Context } from '../../src/context.js';
import type { MemoryRepos } from '../../src/demo/memory-repos.js';
import type { Answer } from '../../src/model/answer.js';
import { posting, readPage } from '../http/pages/reading.js';
import { testApp } from './app.js';
import { runCli } from './cli.js';
import { REPO } from './context.js';

/** `terminal`: ask the real command too, which takes a second or two. */
type Expected = { answer: Answer; reason: string | RegExp; terminal?: boolean };
type Query = Record<string, string>;

const EXIT_STATUSES = { yes: 0, no: 3, unknown: 4 };
/** The sentence that each answer opens with. */
const OF_CHECK = {
  yes: /none of them new|No job is failing|Nothing failed/,
  no: /\d+ of them new/,
  unknown: /Cannot tell whether any failure is new/,
};
const OF_REPORT = { yes: /Healthy: /, no: /Not healthy: /, unknown: /Cannot tell whether it is healthy/ };

/** Markdown as its reader sees it. */
export const plain = (markdown: string) =>
  markdown
    .replace(/\[((?:[^[\]]|\[[^\]]*\])*)\]\([^)]*\)/g, '$1')
    .replace(/`|\*\*|\\/g, '')
    .replace(/\s+/g, ' ');

const flags = (query: Query) => Object.entries(query).flatMap(([name, value]) => [`--${name}`, value]);

/** Every way in which a person or a program can ask the service. Each `expect…` holds them all to one answer. */
export function surfacesOf(project: { context: Context; tracker?: MemoryRepos }) {
  const request = (path: string, init?: RequestInit) => testApp(project.context).request(path, init);

  async function api(path: string, init?: RequestInit) {
    const response = await request(path, init);
    const body = await response.json();
    expect(response.status, `${path}: ${body.detail}`).toBe(200);
    return body;
  }

  /** Without the copy of its Markdown, which would stand in for what the page itself lacks. */
  async function page(path: string, init?: RequestInit) {
    const response = await request(path, init);
    expect(response.status, path).toBe(200);
    const html = (await response.text()).replace(/<summary>This page as Markdown.*?<\/pre>/s, '');
    return readPage(new Response(html));
  }

  async function mcp(name: string, input: object) {
    const client = new Client({ name: 'test', version: '1' });
    const fetch = (_: unknown, init?: RequestInit) => request('/mcp', init);
    await client.connect(new StreamableHTTPClientTransport(new URL('http://flakehound.test/mcp'), { fetch }));
    const { structuredContent, content } = await client.callTool({ name, arguments: { ...input } });
    await client.close();
    expect(structuredContent, JSON.stringify(content)).toBeDefined();
    return { ...structuredContent, text: plain(content[0].text) };
  }

  async function terminal(args: string[], input?: string) {
    const fetch = (asked: Request) => {
      const { pathname, search } = new URL(asked.url);
      return request(pathname + search, { method: asked.method, body: asked.body, duplex: 'half' });
    };
    const server = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false }) as Server;
    await once(server, 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return runCli([...args, '--server', url], { input }).finally(() => server.close());
  }

  /** `texts` are what people read, and `facts` what programs do. */
  async function expectAll(
    { answer, reason, ...expected }: Expected,
    asked: { opening: RegExp; texts: Query; facts: Record<string, object>; command: Parameters<typeof terminal> },
  ) {
    const { opening, texts, facts, command } = asked;
    if (expected.terminal) {
      const { status, stdout, stderr } = await terminal(...command);
      expect(status, stdout + stderr).toBe(EXIT_STATUSES[answer]);
      texts.terminal = plain(stdout);
    }
    for (const [surface, text] of Object.entries(texts)) {
      expect(text, surface).toMatch(opening);
      expect(text, surface).toMatch(reason);
    }
    for (const [surface, { answer: given, unknown, hasNew, healthy }] of Object.entries(facts)) {
      expect(given, surface).toBe(answer);
      if (answer === 'yes') expect(unknown, surface).toEqual([]);
      if (answer === 'unknown') expect(unknown.join(' '), surface).toMatch(reason);
      if (hasNew !== undefined) expect(hasNew, surface).toBe(answer !== 'yes');
      if (healthy !== undefined) expect(healthy, surface).toBe(answer === 'yes');
    }
  }

  return {
    ...{ api, page, mcp, terminal },

    /** A PR gets a comment only once something known has hit it. */
    async expectPull(number: number, expected: Expected & { hasComment?: boolean }) {
      const check = await api(`/v1/check?pr=${number}`);
      const tool = await mcp('check_pull_request', { number });
      const texts: Query = {
        ...{ api: plain(check.markdown), mcp: tool.text },
        page: (await page(`/pulls/${REPO}/${number}`)).text,
      };
      const comments = project.tracker?.issue(REPO, number).comments ?? [];
      if (comments[0]) texts.comment = plain(comments[0].body);
      const facts = { check, tool, pull: await api(`/v1/pulls/${REPO}/${number}`) };
      await expectAll(expected, {
        opening: OF_CHECK[expected.answer],
        texts,
        facts,
        command: [['check', `${number}`]],
      });
      expect(comments).toHaveLength(expected.hasComment === false ? 0 : 1);
      return check;
    },

    async expectFile(text: string, query: Query, expected: Expected) {
      const check = await api(`/v1/check?${new URLSearchParams(query)}`, { method: 'POST', body: text });
      const tool = await mcp('check_failure', { text, ...query });
      await expectAll(expected, {
        ...{ opening: OF_CHECK[expected.answer], facts: { check, tool } },
        texts: { api: plain(check.markdown), mcp: tool.text },
        command: [['check', '-', ...flags(query)], text],
      });
      return check;
    },

    /** The search box, which cannot be told a branch or a job. */
    paste: (text: string) => page('/search', posting(text)),

    async expectBranch(query: Query, expected: Expected) {
      const path = `/report?${new URLSearchParams(query)}`;
      const [report, tool] = [await api(`/v1${path}`), await mcp('branch_health', query)];
      await expectAll(expected, {
        ...{ opening: OF_REPORT[expected.answer], facts: { report, tool } },
        texts: { api: plain(report.markdown), mcp: tool.text, page: (await page(path)).text },
        command: [['report', '--check', ...flags(query)]],
      });
      return report;
    },

    /** Of a tracker with one flake issue. A yes is the advice to close it. */
    async expectAudit(expected: Expected) {
      const audit = await api('/v1/audit');
      const texts: Query = { api: plain(audit.markdown), page: (await page('/audit')).text };
      const opening = expected.answer === 'yes' ? /Quiet: consider closing/ : /^(?!.*consider closing).*Cannot tell/;
      await expectAll(expected, { opening, texts, facts: { audit }, command: [['audit']] });
      return audit;
    },
  };
}
