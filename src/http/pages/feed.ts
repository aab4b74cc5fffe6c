import { html } from 'hono/html';
import { lines } from '../../model/phrases.js';
import type { Instant } from '../../model/time.js';
import { type News, news } from '../../views/news.js';
import { configuredRepo } from '../../views/scope.js';
import { overviewQuery, parseQuery } from '../api/parameters.js';
import { FEED_PATH, flakePath, withQuery } from './paths.js';
import type { PageContext } from './render.js';

/** What XML cannot hold, even escaped, and what could reverse the text around it. */
const UNPRINTABLE = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]|\p{Bidi_Control}/gu;

const HEADERS = {
  'content-type': 'application/atom+xml; charset=utf-8',
  'content-security-policy': "default-src 'none'",
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
};

const timestamp = (at: Instant): string => new Date(at).toISOString();

/** It does not name the service's address, which may change. */
const idOf = (key: string[]): string =>
  `urn:flakehound:${key.map((part) => encodeURIComponent(part.toWellFormed())).join(':')}`;

/** `html` escapes as XML does, and `type="text"` tells a reader that no markup hides in what it unescapes. */
function entry({ kind, key, at, headline, detail, flake }: News[number], site: string): ReturnType<typeof html> {
  const { id, repo, title, error, issue } = flake;
  const content = lines(detail, error && `Its latest error: ${error}`, issue?.url ?? repo);
  return html`
  <entry>
    <id>${idOf(key)}</id>
    <title type="text">${headline}: ${title}</title>
    <updated>${timestamp(at)}</updated>
    <category term="${kind}"/>
    <link rel="alternate" type="text/html" href="${site}${flakePath(id)}"/>${issue && html`<link rel="related" href="${issue.url}"/>`}
    <content type="text">${content}</content>
  </entry>`;
}

/** As in the API, an unknown parameter is refused: nobody would see a notice, and would follow more than they meant to. */
export async function feed(c: PageContext): Promise<Response> {
  const { context } = c.env;
  const query = parseQuery(overviewQuery, c.req.queries(), context.now());
  const items = await news(context, query);
  const scope = { repo: query.repo && configuredRepo(context.config, query.repo), branch: query.branch };
  const site = context.config.dashboard_url ?? new URL(c.req.url).origin;
  const repos = scope.repo ? [scope.repo] : context.config.repos.map(({ repo }) => repo);
  const title = ['Flakehound', repos.length === 1 && repos[0], scope.branch].filter(Boolean).join(' · ');
  const xml = await html`<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>${site}${withQuery(FEED_PATH, scope)}</id>
  <title type="text">${title}</title>
  <subtitle>What is newly broken, filed, back or fixed</subtitle>
  <updated>${timestamp(items[0]?.at ?? 0)}</updated>
  <author><name>Flakehound</name></author>
  <link rel="self" type="application/atom+xml" href="${site}${withQuery(FEED_PATH, scope)}"/>
  <link rel="alternate" type="text/html" href="${site}${withQuery('/', scope)}"/>${items.map((item) => entry(item, site))}
</feed>
`;
  return c.body(String(xml).replace(UNPRINTABLE, ''), 200, HEADERS);
}
