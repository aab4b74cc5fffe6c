import { DomUtils, parseDocument } from 'htmlparser2';
import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/model/time.js';
import { testApp } from '../support/app.js';
import { REPO } from '../support/context.js';
import { useProject } from '../support/project.js';
import type { History } from '../support/random-history.js';
import { BLINDINGS, RELEASE, randomBlindness, randomHistory, replay, seedsOr } from '../support/random-history.js';

const project = useProject();
const request = (path: string, init?: RequestInit) => testApp(project.context).request(path, init);
const ago = (age: number) => new Date(project.now() - age).toISOString();
const post = async (path: string, body) => (await request(path, { method: 'POST', body })).json();

/** What one surface says of one flake. A fact that it does not show is undefined. */
type Mention = { surface: string; id: string; facts: Record<string, unknown> };

function factsOf({ title, verdict, issue, rate, minutesLost, prsBlocked }: Record<string, never>) {
  const numberOf = (given) => (given ? given.number : given);
  const tally = (given) => given && `${given.failures} of ${given.executions}`;
  return { title, verdict, issue: numberOf(issue), rate: tally(rate), minutesLost, prsBlocked };
}

/** Whatever has a flake's id, at any depth. A failure or a quarantined spec gives its flake's issue beside it. */
function inJson(surface: string, value): Mention[] {
  if (typeof value !== 'object' || value === null) return [];
  const [id, beside] = [value.id, value.flakeId ?? value.flake?.id];
  return [
    ...(/^[0-9a-f]{16}$/.test(id) ? [{ surface, id, facts: factsOf({ ...value.judgement, ...value }) }] : []),
    ...(beside && typeof value.issue === 'object' && !value.action
      ? [{ surface, id: beside, facts: { issue: value.issue?.number ?? null } }]
      : []),
    ...Object.values(value).flatMap((inner) => inJson(surface, inner)),
  ];
}

function factsInWords(words: string) {
  const issue = /reported in \D*?(\d+)|no issue|held back/.exec(words.replace(/\(http\S+\)/g, ''));
  const blocked = /(\d+) PRs? ?blocked|blocked (\d+) PR|PRs blocked ?(\d+)/.exec(words);
  return {
    issue: issue ? Number(issue[1]) || null : undefined,
    rate: /(\d+ of \d+) (?:in 14 days|recent run|runs? in 14 days)/.exec(words)?.[1],
    prsBlocked: blocked ? Number(blocked.slice(1).join('')) : undefined,
  };
}

const VERDICT = /^(?:broken|flaky|suspect|resolved)$/;

/** Each line that links to one flake. */
function inMarkdown(surface: string, markdown: string): Mention[] {
  return markdown.split('\n').flatMap((line) => {
    const [link, ...others] = line.matchAll(/\[(?:`([^`]+)`|[^\]]+)\]\(https:\/\/flakehound.test\/flakes\/(\w+)\)/g);
    const verdict = /\)(?::| \() ?(broken|flaky|suspect|resolved)[;,.]/.exec(line)?.[1];
    if (!link || others.length > 0) return [];
    return { surface, id: link[2], facts: { ...factsInWords(line), title: link[1], verdict } };
  });
}

/** Each row or item that links to one flake, and the heading and figures of a flake's own page. */
async function onPage(surface: string, path: string): Promise<Mention[]> {
  const response = await request(path);
  expect([path, response.status]).toEqual([path, 200]);
  const page = parseDocument(await response.text());
  const find = (node, test) => DomUtils.findAll(test, node.children);
  const wordsOf = (node) => node.data ?? node.children.map(wordsOf).join(' ').replace(/\s+/g, ' ').trim();
  const rows = find(page, ({ name }) => name === 'li' || name === 'tr').flatMap((row) => {
    const links = find(row, ({ attribs }) => /^\/flakes\/\w+$/.test(attribs.href));
    if (new Set(links.map(({ attribs }) => attribs.href)).size !== 1) return [];
    const [link] = links;
    const verdict = find(row, ({ attribs }) => /\bbadge\b/.test(attribs.class))
      .map(wordsOf)
      .find((words) => VERDICT.test(words));
    const label = link.attribs['aria-label']?.replace(/^\w+: /, '') ?? wordsOf(link);
    const title = label === 'Its history' ? undefined : label.replace(/^Broken on \S+: /, '');
    return { surface, id: link.attribs.href.split('/')[2], facts: { ...factsInWords(wordsOf(row)), title, verdict } };
  });
  const [, id] = /^\/flakes\/(\w+)$/.exec(path) ?? [];
  if (!id) return rows;
  const [heading, figures] = [find(page, ({ name }) => name === 'h1'), find(page, ({ name }) => name === 'dl')];
  return [...rows, { surface, id, facts: { ...factsInWords(wordsOf(figures[0])), title: wordsOf(heading[0]) } }];
}

async function callTool(name: string, given: object) {
  const response = await request('/mcp', {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: given } }),
  });
  return JSON.parse(/\{.*\}/.exec(await response.text())[0]).result.structuredContent;
}

/** What the seeds have brought about, so that none of the comparisons is empty. */
const met = new Set<string>();

async function askEverySurface(history: History, flakes, wrong: string[]): Promise<Mention[]> {
  const mentions: Mention[] = [];
  function note(surface: string, answer) {
    mentions.push(...inJson(surface, answer), ...inMarkdown(`${surface} in words`, answer.markdown ?? ''));
    return answer;
  }
  const ask = async (surface: string, path = surface) => note(surface, await project.get(`/v1/${path}`));
  const visit = async (surface: string, path = surface) => mentions.push(...(await onPage(`page ${surface}`, path)));
  const differ = (what: string, a: unknown, b: unknown) =>
    JSON.stringify(a) !== JSON.stringify(b) && wrong.push(`${what}: ${JSON.stringify(a)}, ${JSON.stringify(b)}`);

  for (const { id } of flakes) {
    await ask('flake', `flakes/${id}`);
    await visit('/flakes/id', `/flakes/${id}`);
    const { text, verdict } = await callTool('explain_flake', { id });
    const [{ facts }] = inMarkdown('MCP flake', text);
    const { rate, prsBlocked } = factsInWords(/It failed \d+ of \d+ runs? in 14 days.*/.exec(text)[0]);
    mentions.push({ surface: 'MCP flake', id, facts: { ...facts, verdict, rate, prsBlocked } });
  }
  for (const { number } of project.issues()) {
    const { items } = await ask('flakes of an issue', `flakes?issue=${number}`);
    differ(`flakes of #${number}`, idsOf(items), idsOf(flakes.filter(({ issue }) => issue?.number === number)));
  }
  await ask('overview');
  await ask('failures', 'failures?limit=100');
  for (const { id } of (await ask('tests')).items) {
    await ask('test', `tests/${id}`);
    await visit('/tests/id', `/tests/${id}`);
  }
  for (const { id } of (await ask('jobs')).items) {
    await ask('job', `jobs/${id}`);
    await visit('/jobs/id', `/jobs/${id}`);
  }
  await ask('quarantine');
  for (const path of ['/', '/flakes', '/failures', '/tests', '/report', '/audit', '/quarantine']) await visit(path);

  const { actions } = await ask('plan');
  const wanted = actions.filter(({ action }) => ['open', 'reopen', 'hold'].includes(action));
  differ('unreported and planned', idsOf((await ask('audit')).unreported), idsOf(wanted.map(({ flake }) => flake)));
  for (const { action } of wanted) met.add(`plan: ${action}`);
  for (const { flake, issue } of actions.filter(({ issue, action }) => issue !== null && action !== 'adopt'))
    mentions.push({ surface: 'plan', id: flake.id, facts: { issue } });

  await ask('report', `report?since=${ago(14 * DAY)}`);
  for (const branch of [undefined, 'main', RELEASE]) {
    const query = branch ? `&branch=${branch}` : '';
    const reports = [];
    for (const age of [HOUR, 60 * DAY]) reports.push(await project.get(`/v1/report?since=${ago(age)}${query}`));
    const health = await callTool('branch_health', { branch });
    for (const { answer } of [...reports, health ?? {}]) differ(`health of ${branch}`, answer, reports[0].answer);
    // These cost what they did in their own period, and on their own branch.
    for (const { id, facts } of inJson('', reports))
      mentions.push({ surface: 'other reports', id, facts: { ...facts, minutesLost: undefined } });
    mentions.push(...inMarkdown('MCP health', health?.text ?? ''));
    met.add(`report: ${reports[0].answer}`);
  }

  for (const pr of history.pulls) {
    const check = await ask('check', `check?pr=${pr}`);
    if (!check.failures?.length) continue;
    const pull = await ask('pull', `pulls/${REPO}/${pr}`);
    const tool = await callTool('check_pull_request', { number: pr });
    differ(`answers of PR ${pr}`, [pull.answer, tool.answer], [check.answer, check.answer]);
    mentions.push(...inMarkdown('MCP pull', tool.text));
    await visit('/pulls', `/pulls/${REPO}/${pr}`);
    met.add(`check: ${check.answer}`);
    // A comment is left alone a day after its PR's last run.
    const { comments, updatedAt } = project.tracker.issue(REPO, pr);
    const isRecent = pull.jobs.some(({ startedAt }) => project.now() - Date.parse(startedAt) < 23 * HOUR);
    if (isRecent && history.filing !== 'paused')
      for (const { body } of comments)
        mentions.push(...inMarkdown(project.now() - updatedAt < HOUR ? 'comment' : 'older comment', body));

    for (const { run, failures } of pull.failed) {
      const { path } = history.runs.find(({ build }) => build === run.build);
      const junit = project.bucket.objects.get(`${path}/artifacts/junit.xml`);
      const ofFile = note('check of a file', await post(`/v1/check?branch=main&job=${run.job}`, junit));
      for (const { test, standing, reason } of ofFile.failures ?? []) {
        const ofPull = failures.find((each) => each.test === test);
        met.add(`file: ${standing}`);
        // One file cannot show how often its commit has failed, nor that it lies in a streak which unread runs may cut.
        const isInDoubtfulStreak = ofPull?.reason.includes('may have passed unread');
        const wanted =
          ofPull?.standing === 'repeated' ? ['flaky', 'broken'] : [isInDoubtfulStreak ? 'flaky' : ofPull?.standing];
        if (ofPull && ![...wanted, 'unknown'].includes(standing))
          wrong.push(
            `${test} is ${ofPull.standing} in PR ${pr} (${ofPull.reason}), ${standing} in its file (${reason})`,
          );
      }
    }
  }
  return mentions;
}

const idsOf = (flakes: { id: string }[]) => flakes.map(({ id }) => id).sort();

const FIGURES = ['rate', 'minutesLost', 'prsBlocked'];

function mayDiffer(surface: string, fact: string, isFresh: boolean): boolean {
  // The quarantine list names specs, and one flake may have several.
  if (fact === 'title') return surface.includes('quarantine');
  // Passes reach a flake's figures within a day, and a plan or a report at once. No comment is edited for them alone.
  const isOfAnotherTime = surface === 'older comment' || (['plan', 'report'].includes(surface) && !isFresh);
  return FIGURES.includes(fact) && isOfAnotherTime;
}

test.each(seedsOr(1, 2, 12))('in history %i, every surface says the same of each flake', async (seed) => {
  const history = randomHistory(seed);
  const blindness = seed % 4 === 0 ? randomBlindness(history, BLINDINGS[seed % BLINDINGS.length], seed) : undefined;
  const wrong: string[] = [];
  for await (const at of replay(project, history, blindness)) {
    if (at !== history.beats.at(-1)) continue;
    const flakes = (await project.get('/v1/flakes?limit=100')).items;
    const { lastIngestedAt } = await project.get('/v1/overview');
    for (const { surface, id, facts } of await askEverySurface(history, flakes, wrong)) {
      const flake = flakes.find((each) => each.id === id);
      const isFresh = Date.parse(flake?.judgedAt) >= Math.max(at, Date.parse(lastIngestedAt));
      for (const [name, listed] of Object.entries(factsOf(flake ?? {}))) {
        if (facts[name] === undefined || mayDiffer(surface, name, isFresh)) continue;
        met.add(`${surface}: ${name}`);
        if (facts[name] !== listed)
          wrong.push(`${surface}: the ${name} of ${flake?.verdict} ${flake?.title} is ${facts[name]}, not ${listed}`);
      }
    }
    for (const { verdict, company, issue } of flakes) {
      met.add(verdict);
      if (company.lead?.issue) met.add('follower');
      if (issue) met.add(issue.fix ? 'fix' : issue.ours ? 'our issue' : "person's issue");
    }
  }
  expect(wrong, [...new Set(wrong)].join('\n')).toHaveLength(0);
});

test('the histories have every kind of flake and answer, and each surface shows some', () => {
  const shown = (facts: string[], ...surfaces: string[]) =>
    surfaces.flatMap((surface) => facts.map((fact) => `${surface}: ${fact}`));
  const named = ['title', 'verdict', 'issue'];
  const wanted = [
    ...['broken', 'flaky', 'suspect', 'resolved', 'follower', 'fix', 'our issue', "person's issue"],
    ...shown(['yes', 'no', 'unknown'], 'check', 'report'),
    ...shown(['new', 'flaky', 'broken', 'unknown'], 'file'),
    ...shown(['hold', 'reopen'], 'plan'),
    ...shown([...named, ...FIGURES], 'flake', 'flakes of an issue', 'overview', 'test', 'job', 'plan'),
    ...shown([...named, 'rate'], 'check', 'check of a file', 'pull', 'MCP flake', 'page /', 'page /flakes'),
    ...shown([...named, 'rate'], 'page /flakes/id', 'page /tests/id', 'page /jobs/id'),
    ...shown([...named, 'minutesLost'], 'report'),
    ...shown(named, 'failures', 'audit', 'MCP health', 'page /failures', 'page /report', 'page /audit'),
    ...shown(['issue', 'rate'], 'comment', 'MCP pull', 'page /pulls'),
    ...shown(['issue'], 'quarantine', 'page /quarantine'),
  ];
  expect(wanted.filter((each) => !met.has(each))).toEqual([]);
});
