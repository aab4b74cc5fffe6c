CREATE TABLE "attributions" (
	"flake_id" text NOT NULL,
	"run_id" bigint NOT NULL,
	"attribution" text NOT NULL,
	CONSTRAINT "attributions_run_id_flake_id_pk" PRIMARY KEY("run_id","flake_id")
);
--> statement-breakpoint
ALTER TABLE "attributions" ADD CONSTRAINT "attributions_flake_id_flakes_id_fk" FOREIGN KEY ("flake_id") REFERENCES "public"."flakes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "attributions" ADD CONSTRAINT "attributions_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "public"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "attributions_by_flake" ON "attributions" USING btree ("flake_id");--> statement-breakpoint
CREATE INDEX "runs_read_in_part" ON "runs" USING btree ("repo_id","started_at") WHERE "runs"."incomplete";--> statement-breakpoint
CREATE INDEX "runs_of_merged_code" ON "runs" USING btree ("repo_id","branch","started_at") WHERE "runs"."type" in ('postsubmit', 'periodic');--> statement-breakpoint
ALTER TABLE "flake_issues" DROP COLUMN "needs_backport";--> statement-breakpoint
-- Whether a flake's jobs are watched leaves its judgement, and each cited failure gets one attribution.
UPDATE "flakes" SET "judgement" = ("judgement" - 'unwatchedSince') || jsonb_build_object(
	'summary', regexp_replace("judgement"->>'summary', ' (Its jobs are not watched:|The test is skipped, since) .*$', ''),
	'occurrences', (
		SELECT coalesce(jsonb_agg(("cited" - 'inBreakage' - 'blamedOnPull') || jsonb_build_object('attribution', CASE
			WHEN ("cited"->'inBreakage')::boolean THEN 'breakage'
			WHEN "cited"->'proof' <> 'null' THEN 'proven'
			WHEN ("cited"->'blamedOnPull')::boolean THEN 'own'
			ELSE 'unproven' END) ORDER BY "place"), '[]')
		FROM jsonb_array_elements("judgement"->'occurrences') WITH ORDINALITY AS "all"("cited", "place")),
	-- "Never passed" now needs a record that can show it, which only judging it again can find.
	'breakage', CASE WHEN "judgement"->'breakage' = 'null' THEN 'null' ELSE "judgement"->'breakage' || jsonb_build_object(
		'isOngoing', "verdict" = 'broken', 'unsupported', false, 'passesNearby', false, 'unreadRuns', 0) END
) || CASE
	WHEN "verdict" = 'resolved' AND NOT "judgement" ?| array['unwatchedSince', 'awaitsFailure']
		AND "last_seen" <= "judged_at" - interval '720 hours' THEN '{"isSettled": true}'
	ELSE '{}' END::jsonb
WHERE "judgement" IS NOT NULL;--> statement-breakpoint
-- Until a flake is judged again, the new parts of its judgement go by the failures that it cites.
UPDATE "flakes" SET "judgement" = "judgement" || (
	SELECT jsonb_build_object(
		'attributions', jsonb_build_object(
			'proven', count(*) FILTER (WHERE "attribution" = 'proven'),
			'breakage', count(*) FILTER (WHERE "attribution" = 'breakage'),
			'own', count(*) FILTER (WHERE "attribution" = 'own'),
			'unproven', count(*) FILTER (WHERE "attribution" = 'unproven')),
		'hasSoleAuthor', coalesce(bool_and("run"->'pulls' <> '[]'), false) AND 1 = (
			SELECT count(DISTINCT coalesce("pull"->>'author', '#' || ("pull"->>'number')))
			FROM jsonb_path_query("judgement", '$.occurrences[*].run.pulls[*]') AS "pull"),
		'jobs', coalesce(jsonb_agg(DISTINCT "run"->'job')
			FILTER (WHERE ("run"->'startedAt')::numeric >= ("judgement"->'lastSeen')::numeric - 14 * 86400000), '[]'),
		'breakages', jsonb_path_query_array("judgement", 'strict $.breakage ? (@ != null)'),
		'progress', jsonb_build_object(
			'lastFailedAt', max(("run"->'startedAt')::numeric) FILTER (WHERE "attribution" <> 'own'),
			'passes', coalesce("judgement"#>'{resolution,passesSince}', '0'),
			'needed', "judgement"#>'{resolution,passesNeeded}',
			'missing', NULL, 'chance', 1, 'hasGap', false, 'withFix', NULL))
	FROM jsonb_to_recordset("judgement"->'occurrences') AS "cited"("run" jsonb, "attribution" text)
), "dirty" = "dirty" + (NOT "judgement" ? 'isSettled')::int
WHERE "judgement" IS NOT NULL;--> statement-breakpoint
INSERT INTO "attributions" ("flake_id", "run_id", "attribution")
SELECT "flakes"."id", "runs"."id", "cited"."attribution"
FROM "flakes", jsonb_to_recordset("judgement"->'occurrences') AS "cited"("run" jsonb, "attribution" text)
	JOIN "runs" ON "runs"."id" = ("cited"."run"->'id')::bigint
ON CONFLICT DO NOTHING;
