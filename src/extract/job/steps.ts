import { JobDiagnoser } from './diagnoser.js';

/** Gives each step of a job a diagnoser of its own, so that one step's errors never explain another's exit. */
export class Steps {
  current = new JobDiagnoser();

  /** `endOutput` tells the test runners' readers that the process they were following is gone, and says if a test failed in it. */
  constructor(readonly endOutput: () => boolean) {}

  /** Returns the diagnoser of the output so far. */
  switchTo(next = new JobDiagnoser()): JobDiagnoser {
    const { current } = this;
    this.current = next;
    return current;
  }
}
