import type { Environment } from '../config/environment.js';
import type { Instant } from '../model/time.js';
import type { Forge } from '../model/tracker.js';
import { GitHub } from './client.js';
import { githubCodeHost } from './code-host.js';
import { hasCredentials } from './credentials.js';
import { githubTracker } from './tracker.js';

export function githubForge(env: Environment, now: () => Instant = Date.now): Forge {
  return {
    hasCredentials: hasCredentials(env),
    tracker: (repo, signInAt) => githubTracker(new GitHub(env, repo, now, signInAt)),
    codeHost: (repo, signInAt = repo) => githubCodeHost(new GitHub(env, signInAt, now), repo),
  };
}
