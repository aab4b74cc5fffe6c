import { Hono } from 'hono';
import { etag } from 'hono/etag';
import type { AppEnv } from '../app-env.js';
import { requireRead } from '../auth.js';
import { auditPage, backtestPage, quarantinePage, reportPage } from './advice.js';
import { assets } from './assets/index.js';
import { errorPage, showError } from './errors.js';
import { feed } from './feed.js';
import { flakePage } from './flake.js';
import { jobPage } from './job.js';
import { failuresPage, flakesPage, jobsPage, runsPage, testsPage } from './lists.js';
import { morningPage } from './morning.js';
import { FEED_PATH } from './paths.js';
import { pullPage } from './pull.js';
import { referencePage } from './reference.js';
import { runPage } from './run.js';
import { pasteLimit, postedSearchPage, searchPage } from './search.js';
import { testPage } from './test.js';

/** Mount it last: it ends with the page for addresses that nothing else knows. */
export const pages = new Hono<AppEnv>()
  .onError(showError)
  .route('/', assets)
  .get('/', requireRead, morningPage)
  .get(FEED_PATH, requireRead, etag(), feed)
  .get('/flakes', requireRead, flakesPage)
  .get('/flakes/:id', requireRead, flakePage)
  .get('/failures', requireRead, failuresPage)
  .get('/tests', requireRead, testsPage)
  .get('/tests/:id', requireRead, testPage)
  .get('/jobs', requireRead, jobsPage)
  .get('/jobs/:name', requireRead, jobPage)
  .get('/runs', requireRead, runsPage)
  .get('/runs/:id', requireRead, runPage)
  .get('/pulls/:owner/:repo/:number', requireRead, pullPage)
  .get('/report', requireRead, reportPage)
  .get('/audit', requireRead, auditPage)
  .get('/backtest', requireRead, backtestPage)
  .get('/quarantine', requireRead, quarantinePage)
  .get('/search', requireRead, searchPage)
  .post('/search', requireRead, pasteLimit, postedSearchPage)
  .get('/api', requireRead, referencePage)
  .get('*', async (c, next) => {
    const isBrowser = c.req.header('accept')?.includes('text/html') && !c.req.path.startsWith('/v1/');
    return isBrowser ? errorPage(c, 404, `There is no page at ${c.req.path}.`) : next();
  });
