import QuickLRU from 'quick-lru';
import { trackerOf } from '../config/config.js';
import type { Config } from '../config/schema.js';
import type { Context } from '../context.js';
import type { Instant } from '../model/time.js';
import { SECOND } from '../model/time.js';
import type { CodeHost } from '../model/tracker.js';
import type { Repo } from './repo.js';

/** Anyone who may read can ask, and each question would spend some of GitHub's allowance. */
const KEPT_FOR = 10 * SECOND;

/** Makes a question to a repo's code host, whose answer to each subject is kept for a moment. */
export function questionToCodeHost<Subject, Reply>(
  ask: (host: CodeHost, subject: Subject) => Promise<Reply>,
): (context: Context, repo: Pick<Repo, 'name' | 'settings'>, subject: Subject) => Promise<Reply> {
  const kept = new WeakMap<Config, QuickLRU<string, { at: Instant; reply: Reply }>>();
  return async ({ config, forge, now }, repo, subject) => {
    const recent = kept.get(config) ?? new QuickLRU({ maxSize: 200 });
    kept.set(config, recent);
    const key = JSON.stringify([repo.name, subject]);
    const known = recent.get(key);
    if (known && now() - known.at < KEPT_FOR) return known.reply;
    const reply = await ask(forge.codeHost(repo.name, trackerOf(repo.settings)), subject);
    recent.set(key, { at: now(), reply });
    return reply;
  };
}
