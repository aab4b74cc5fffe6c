import type { z } from 'zod';
import type { pullReport, quarantine } from './schemas/advice.js';
import type { audit, backtest, check, report } from './schemas/answers.js';
import type { issue, problemDocument, runRef } from './schemas/basics.js';
import type { textMatch } from './schemas/extraction.js';
import type { failure } from './schemas/failures.js';
import type { flake, flakeDetail, overview } from './schemas/flakes.js';
import type { job, jobDetail } from './schemas/jobs.js';
import type { acceptedRun, run, runDetail } from './schemas/runs.js';
import type { test, testDetail } from './schemas/tests.js';

// The bodies of the API's responses, as `JSON.parse` gives them.

export type { Verdict } from '../../model/judgement.js';

export type List<Item> = { items: Item[]; next: string | null };
export type AcceptedRun = z.input<typeof acceptedRun>;
export type Audit = z.input<typeof audit>;
export type Backtest = z.input<typeof backtest>;
export type Check = z.input<typeof check>;
export type Report = z.input<typeof report>;
export type Failure = z.input<typeof failure>;
export type Flake = z.input<typeof flake>;
export type FlakeDetail = z.input<typeof flakeDetail>;
export type Issue = z.input<typeof issue>;
export type Job = z.input<typeof job>;
export type JobDetail = z.input<typeof jobDetail>;
export type Overview = z.input<typeof overview>;
export type Problem = z.input<typeof problemDocument>;
export type PullReport = z.input<typeof pullReport>;
export type Quarantine = z.input<typeof quarantine>;
export type Run = z.input<typeof run>;
export type RunDetail = z.input<typeof runDetail>;
export type RunRef = z.input<typeof runRef>;
export type Test = z.input<typeof test>;
export type TestDetail = z.input<typeof testDetail>;
export type TextMatch = z.input<typeof textMatch>;
