import { configuredAudience } from '../../config/audience.js';
import type { Config } from '../../config/config.js';
import type { Environment } from '../../config/environment.js';
import { type Diagnostic, failed, note, ok } from './findings.js';

type Name = keyof Environment;

const MIN_SECRET_LENGTH = 16;
const MAKE_ONE = 'Make one with "openssl rand -hex 32".';

function checkSecret(env: Environment, name: Name, whenUnset: Diagnostic): Diagnostic {
  const secret = env[name];
  if (secret === undefined) return whenUnset;
  return secret.length < MIN_SECRET_LENGTH ? note(`${name} is short enough to guess`, MAKE_ONE) : ok(`${name} is set`);
}

/** Either of a pair is useless alone. */
function checkPair(env: Environment, pair: [Name, Name]): Diagnostic[] {
  const [missing, ...alsoMissing] = pair.filter((name) => env[name] === undefined);
  if (alsoMissing.length > 0) return [];
  if (missing) return [failed(`of ${pair.join(' and ')}, only one is set`, `Set ${missing} too, or neither.`)];
  return [ok(`${pair.join(' and ')} are set`)];
}

function checkReading(config: Config, env: Environment): Diagnostic {
  const audience = configuredAudience(config, env);
  if (audience === 'token' || env.FLAKEHOUND_READ_TOKEN) {
    const mend = `Set FLAKEHOUND_READ_TOKEN. ${MAKE_ONE} If anyone may see the logs, set "public: true" instead.`;
    return checkSecret(env, 'FLAKEHOUND_READ_TOKEN', failed('the logs are private, so every read is refused', mend));
  }
  if (audience === 'owner') {
    const mend = 'If anyone may see the logs, set "public: true".';
    return note('a local copy is shown only on this machine, so drafts quote its logs and filed issues do not', mend);
  }
  if (config.public) return ok('reads are open to all, and issues quote logs');
  return ok('reads are open to all, and issues quote logs, unless stored runs were read with credentials');
}

/** Names what is set and what follows from it, and never shows a value. With no configuration, leaves out reads. */
export function checkSecrets(config: Config | null, env: Environment): Diagnostic[] {
  return [
    checkSecret(
      env,
      'GITHUB_WEBHOOK_SECRET',
      note(
        'GITHUB_WEBHOOK_SECRET is not set, so webhooks are refused',
        'Polling is enough; webhooks only make it prompt.',
      ),
    ),
    checkSecret(
      env,
      'FLAKEHOUND_TOKEN',
      note('FLAKEHOUND_TOKEN is not set, so the API refuses writes', 'Set it if you want to submit runs over HTTP.'),
    ),
    ...(config ? [checkReading(config, env)] : []),
    ...checkPair(env, ['GITHUB_APP_ID', 'GITHUB_APP_PRIVATE_KEY']),
    ...checkPair(env, ['PUBSUB_AUDIENCE', 'PUBSUB_EMAIL']),
  ];
}
