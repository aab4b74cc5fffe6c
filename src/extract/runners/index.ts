import { cargo } from './cargo.js';
import { dotnet } from './dotnet.js';
import { googletest } from './googletest.js';
import { gradle } from './gradle.js';
import { jest } from './jest.js';
import { mocha } from './mocha.js';
import { nextest } from './nextest.js';
import { playwright } from './playwright.js';
import { rspec } from './rspec.js';
import type { Runner } from './runner.js';
import { surefire } from './surefire.js';
import { unittest } from './unittest.js';
import { vitest } from './vitest.js';

/** The runners whose console is a heading and a text for each failure, and a tally. No two may share a sign. */
export const RUNNERS: Runner[] = [
  cargo,
  dotnet,
  googletest,
  gradle,
  jest,
  mocha,
  nextest,
  playwright,
  rspec,
  surefire,
  unittest,
  vitest,
];
