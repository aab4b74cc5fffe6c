// Lines that say that something failed, but not why. Extraction looks past them, and grouping takes none for a cause.

/** The words of banners and tallies. */
const STOCK_WORDS =
  /\b(?:fail(?:ed|ing|ures?|s)?|err(?:ors?|ored)?|fatal|problems?|warnings?|issues?|violations?|checked|source|tests?|specs?|suites?|examples?|scenarios?|cases?|assertions?|files?|checks?|steps?|targets?|tasks?|jobs?|build|(?:sub)?command|(?:sub|wrapped )?process|script|execut(?:ed?|ion)|verif(?:y|ication)|summary|results?|pass(?:ed|ing|es)?|success(?:ful(?:ly)?)?|ok|skip(?:ped|s)?|ignored|pending|flak(?:y|es)|total|count|r[au]n(?:s|ning)?|complete[d]?|finished|done|elapsed|time|duration|took|seconds?|sec|ms|min|some(?:thing)?|all|the|following|one|or|and|more|an?|there|w(?:as|ere)|ha(?:s|ve)|is|are|did|not|no|found|detected|occurred|generated|see|above|below|logs?|output|for|details|with|in|of|to|out|exit(?:ed|ing)?|non-?zero|returned|code|status|what|went|wrong|npm|elifecycle|info)\b/gi;

/** The writer sends the reader to the cause, or gives up because of one that was told before. */
const POINTS_ELSEWHERE =
  /\b(?:see|check|refer to|look at|review|inspect)\b[^.:]{0,40}\b(?:above|below|earlier|logs?|output|reports?)\b|\b(?:previous|preceding|above|earlier) (?:errors?|failures?)|\b(?:errors?|failures?) above|\bbuild (?:aborted|stopped)|\b(?:test failures|fail(?:ing|ed) tests)(?:\.|$)/i;

/** A count that opens a clause, unlike the number in "attempt 2 failed", or that follows its label. */
const COUNT =
  /(?:^|[^\w\s.]\s*|\s\s|\b(?:with|and|found) )(\d+)(?: (?:out )?of \d+|\/\d+)? (?:[\w()]+ ){0,2}?(fail|error)|\b(fail|error)\w*(?: (?:tests?|count)){0,2}(?:[:=] *|(?<=# fail) )(\d+)(?![\w.:/-]\w| errors?(?![:=s]))/gi;
const COUNTS_TESTS = /\b(?:tests?|specs?|examples?|scenarios?|runs|pass\w*|fail(?:s|ed|ing|ures?)?)\b/i;
const VERDICT = /\bFAIL(?:ED|URE)?\b|^(?:not ok|[✗✘✖×]) |\.{3} ?Failed$/;
const MAX_LINE = 500;
/** A tally may name its runner, or what it counts. */
const WORDS_OF_A_TALLY = 3;

function ownWordCount(line: string): number {
  return line.replace(STOCK_WORDS, '').match(/\p{L}{2}\S*/gu)?.length ?? 0;
}

/** Whether a line has no words but those of a banner. */
export function isBanner(line: string): boolean {
  return ownWordCount(line) === 0;
}

/** How many failures a line counts, or null if it is no tally. */
export function tallyOf(line: string): { failures: number; isOfTests: boolean } | null {
  const counts = line.length > MAX_LINE ? [] : [...line.matchAll(COUNT)];
  if (counts.length === 0 || ownWordCount(line) > WORDS_OF_A_TALLY) return null;
  const failures = counts.reduce((sum, [, before, , , after]) => sum + Number(before ?? after), 0);
  // "3 errors occurred: disk full" goes on to say why, and "error: 404 not found" counts nothing.
  const isOfTests = COUNTS_TESTS.test(line) && (counts.length > 1 || /fail/i.test(counts[0]?.[0] ?? ''));
  return isOfTests || failures === 0 || isBanner(line) ? { failures, isOfTests } : null;
}

/** Whether a line only passes on that something else failed: a banner, a tally, or a pointer to other output. */
export function isWrapper(line: string): boolean {
  return isBanner(line) || POINTS_ELSEWHERE.test(line) || tallyOf(line) !== null;
}

/** Whether a line is how a runner that we do not know names a test that failed. */
export function isVerdict(line: string): boolean {
  return VERDICT.test(line) && !isWrapper(line);
}

/** All that its writer knows is that a command failed. That command has told why, above or below. */
export function endsInExit(line: string): boolean {
  return /(?:\b(?:exit(?:ed)?(?: with)?|error) (?:status|code):? \d+|["'`] failed)\W*$/i.test(line.slice(-80));
}
