const NAMES = [
  'DATABASE_URL',
  'FLAKEHOUND_DATA',
  'FLAKEHOUND_TOKEN',
  'FLAKEHOUND_READ_TOKEN',
  'GCS_CREDENTIALS',
  'GCS_ENDPOINT',
  'GITHUB_API_URL',
  'GITHUB_APP_ID',
  'GITHUB_APP_PRIVATE_KEY',
  'GITHUB_TOKEN',
  'GITHUB_WEBHOOK_SECRET',
  'LOG_LEVEL',
  'PUBSUB_AUDIENCE',
  'PUBSUB_EMAIL',
  'PUBSUB_JWKS_URL',
] as const;

export type Environment = { [Name in (typeof NAMES)[number]]?: string };

/** An empty variable counts as unset, so that an empty secret never authorises anyone. */
export function readEnvironment(variables: object): Environment {
  const environment: Environment = {};
  for (const name of NAMES) {
    const value: unknown = Reflect.get(variables, name);
    if (typeof value === 'string' && value.trim() !== '') environment[name] = value.trim();
  }
  return environment;
}
