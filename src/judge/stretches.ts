import { groupBy } from '../model/group-by.js';
import { DAY } from '../model/time.js';
import { countWitnesses, type Execution, failed, onMergedCode, pullOf, pullsOf } from './execution.js';

/** A bad commit shows on all jobs within this time. Another job's failure after it is a witness of its own. */
const SHORT = 2 * DAY;

/** Failures with no pass between them, which one bad commit could explain. */
export type Stretch = { failures: Execution[]; hasBadBases: boolean };

/** Each base's place, going by when it was first tested. */
export function baseOrder(executions: readonly Execution[]): Map<string | null, number> {
  const order = new Map([...new Set(executions.map(({ run }) => run.base))].map((base, index) => [base, index]));
  order.delete(null);
  return order;
}

/** Whether the test was seen to pass on a base. The PR that reverts a bad one passes there too, and does not count. */
function hasPassed(onBase: readonly Execution[], struck: ReadonlySet<number>): boolean {
  const passes = onBase.filter((execution) => !failed(execution));
  const [first] = passes;
  if (!first) return false;
  const pull = pullOf(first);
  const isLast = onBase
    .slice(onBase.indexOf(first))
    .every((execution) => !failed(execution) && pullOf(execution) === pull);
  return pull === null || !isLast || struck.has(pull);
}

function stretchesOn(branch: readonly Execution[], standsAlone: (failure: Execution) => boolean): Stretch[] {
  const stretches: Stretch[] = [];
  const struck = pullsOf(branch.filter(failed));
  let open: Execution[] = [];
  const close = (isUnpassed: boolean): void => {
    if (open.length > 0) stretches.push({ failures: open, hasBadBases: isUnpassed && countWitnesses(open) > 1 });
    open = [];
  };
  const goesOn = ({ run }: Execution): boolean =>
    open.some((earlier) => earlier.run.job === run.job || run.startedAt - earlier.run.startedAt <= SHORT);
  for (const onBase of groupBy(branch, (execution) => execution.run.base ?? execution).values()) {
    const isGood = hasPassed(onBase, struck);
    if (isGood) close(true);
    for (const execution of onBase) {
      if (!failed(execution)) {
        if (isGood) close(false);
        continue;
      }
      // On a base that has passed, only merged code that fails again and again is one witness: an outage.
      const isAlone = standsAlone(execution) || (isGood && !onMergedCode(execution));
      if (isAlone || !goesOn(execution)) close(!isGood);
      open.push(execution);
      if (isAlone) close(false);
    }
    if (isGood) close(false);
  }
  close(true);
  return stretches;
}

/** Every failed run, in its stretch. A failure `standsAlone` when its very code was seen to pass. */
export function stretchesOf(executions: readonly Execution[], standsAlone: (failure: Execution) => boolean): Stretch[] {
  const branches = groupBy(executions, ({ run }) => run.branch);
  return [...branches.values()].flatMap((branch) => stretchesOn(branch, standsAlone));
}
