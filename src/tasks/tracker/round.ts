import { hasStatus } from '../../github/errors.js';
import type { Decision } from '../../issues/actions.js';
import { applyCaps } from '../../issues/caps.js';
import { decide } from '../../issues/lifecycle.js';
import type { RemoteIssue } from '../../model/issue.js';
import { survivorOf } from '../../store/flakes/merges.js';
import { loadTies, loadTrackedFlakes } from '../../store/tracker/ties.js';
import { applyChange } from './apply-change.js';
import { applyOpening } from './apply-open.js';
import { type Candidate, capUsage } from './filing.js';
import type { Dossier } from './ledger.js';
import { probeUnlisted } from './listing.js';
import { reread } from './observe.js';
import { endsPass, type WritingPass } from './pass.js';
import { describeFailure, isResting, recordSetback } from './setbacks.js';
import { situationOf, survey } from './survey.js';

/** A reopening and the update that follows it take two; each reading in between takes another. */
const MAX_STEPS = 12;

/** Takes every tracked flake as far as it can go: changes of state first, then new issues, then routine edits. */
export class Round {
  /** Flakes were merged or split, or issues turned up, so that what was decided may no longer hold. */
  isOutdated = false;
  dossiers: Dossier[] = [];
  readonly #pass: WritingPass;
  /** The flakes whose issue may or may not have been created. */
  readonly #inDoubt: Set<string>;
  readonly #failed = new Set<Dossier>();

  constructor(pass: WritingPass, inDoubt: Set<string>) {
    this.#pass = pass;
    this.#inDoubt = inDoubt;
  }

  async run(): Promise<void> {
    const { context, ledger } = this.#pass;
    this.dossiers = await ledger.dossiers(await loadTrackedFlakes(context.db, ledger.scope));
    const awake = this.dossiers.filter((dossier) => !isResting(this.#pass, dossier));
    // Every flake is surveyed before any is acted on, since one flake's duplicate can change another's verdict.
    const surveyed = new Map<Dossier, Decision | null>();
    for (const dossier of awake) surveyed.set(dossier, await this.#attempt(dossier, () => this.#decide(dossier)));
    if (this.isOutdated) return;

    const candidates: Candidate[] = [];
    const routine: Dossier[] = [];
    for (const [dossier, first] of surveyed) {
      const decision = first && (await this.#attempt(dossier, () => this.#act(dossier, first, false)));
      if (decision?.action === 'open') candidates.push({ dossier, judgement: dossier.judgement, opening: decision });
      else if (decision) await ledger.putFiling(dossier, { note: null });
      if (decision?.action === 'update') routine.push(dossier);
    }
    await this.#open(candidates);
    for (const dossier of routine) {
      const left = await this.#attempt(dossier, () => this.#act(dossier, this.#redecide(dossier), true));
      // The issue to edit turned out to be gone.
      this.isOutdated ||= left?.action === 'open';
    }
    for (const dossier of awake) if (!this.#failed.has(dossier)) await ledger.putFiling(dossier, { setback: null });
  }

  async #fail(dossier: Dossier, error: unknown): Promise<null> {
    if (!this.#failed.has(dossier) || endsPass(error)) await recordSetback(this.#pass, dossier, error);
    this.#failed.add(dossier);
    return null;
  }

  async #attempt<Result>(dossier: Dossier, work: () => Promise<Result>): Promise<Result | null> {
    await this.#pass.checkpoint();
    return work().catch((error: unknown) => this.#fail(dossier, error));
  }

  #redecide(dossier: Dossier): Decision {
    return decide(situationOf(this.#pass, dossier, this.#pass.context.now()));
  }

  async #decide(dossier: Dossier): Promise<Decision | null> {
    const { regrouping, failure } = await survey(this.#pass, dossier, this.#pass.context.now());
    if (failure) await this.#fail(dossier, failure);
    this.isOutdated ||= regrouping !== null;
    return regrouping ? null : this.#redecide(dossier);
  }

  /** Changes the flake's issues, each only after reading it again. Returns the decision that is left. */
  async #act(dossier: Dossier, first: Decision, withRoutine: boolean): Promise<Decision | null> {
    const pass = this.#pass;
    let decision: Decision | null = first;
    const justRead = new Map<number, RemoteIssue>();
    for (let step = 0; step < MAX_STEPS; step++) {
      if (!decision || decision.action === 'none' || decision.action === 'open') return decision;
      if (pass.repo.issues.mode !== 'file' || this.isOutdated) return decision;
      if (decision.action === 'update' && decision.from === null) {
        if (!withRoutine) return decision;
        pass.requireRoomForRoutine();
      }
      const { number } = decision.issue;
      const remote = justRead.get(number);
      if (remote) {
        await applyChange(pass, dossier, decision, remote);
        pass.context.log.info('issue changed', { repo: pass.github.repo, number, action: decision.action });
        justRead.clear();
      } else {
        const reading = await reread(pass, number);
        if (typeof reading !== 'string') justRead.set(number, reading);
      }
      decision = await this.#decide(dossier);
    }
    throw new Error(`the issue of flake ${dossier.id} does not keep our changes`);
  }

  /** An ingest may have merged it with a flake that has an issue. */
  async #isStillUnfiled({ id, ties }: Dossier): Promise<boolean> {
    const { context, ledger } = this.#pass;
    if ((await survivorOf(context.db, id)) !== id) return false;
    return (await loadTies(context.db, ledger.scope.tracker, [id])).length === ties.length;
  }

  async #note(candidates: Candidate[], note: string | null): Promise<void> {
    for (const { dossier } of candidates) await this.#pass.ledger.putFiling(dossier, { note });
  }

  /** One at a time, so that the place of one that is refused goes to the next. */
  async #open(all: Candidate[]): Promise<void> {
    const pass = this.#pass;
    const { issues } = pass.repo;
    const isInDoubt = ({ dossier }: Candidate): boolean => this.#inDoubt.has(dossier.id);
    await this.#note(all.filter(isInDoubt), 'An attempt to open its issue got no answer, and is being looked into.');
    let waiting = all.filter((candidate) => !isInDoubt(candidate));
    if (issues.mode !== 'file') return this.#note(waiting, null);

    while (waiting.length > 0 && !this.isOutdated) {
      const capped = applyCaps(waiting, await capUsage(pass), issues);
      const next = capped.find(({ action }) => action === 'open')?.candidate;
      if (!next) {
        for (const { candidate, reason } of capped) await this.#note([candidate], reason);
        return;
      }
      await pass.checkpoint();
      this.isOutdated = (await probeUnlisted(pass)) || !(await this.#isStillUnfiled(next.dossier));
      if (this.isOutdated) return;
      const error = await this.#openOne(next);
      // What stopped this one would stop them all.
      const isGeneral = hasStatus(error, 403, 404, 410);
      if (error) await this.#note(isGeneral ? waiting : [next], `It could not be filed: ${describeFailure(error)}`);
      waiting = isGeneral ? [] : waiting.filter((candidate) => candidate !== next);
    }
  }

  /** Returns what went wrong, if anything did. */
  async #openOne({ dossier, opening }: Candidate): Promise<unknown> {
    try {
      await applyOpening(this.#pass, dossier, opening);
    } catch (error) {
      await this.#fail(dossier, error);
      return error;
    }
    await this.#attempt(dossier, () => this.#act(dossier, this.#redecide(dossier), false));
    return null;
  }
}
