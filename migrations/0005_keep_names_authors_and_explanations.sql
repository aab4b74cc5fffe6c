CREATE TABLE "explanations" (
	"failure_id" bigint PRIMARY KEY NOT NULL,
	"claimed_at" timestamp with time zone NOT NULL,
	"attempts" integer DEFAULT 1 NOT NULL,
	"explanation" jsonb
);
--> statement-breakpoint
CREATE TABLE "flake_backgrounds" (
	"flake_id" text PRIMARY KEY NOT NULL,
	"done_for" text NOT NULL,
	"basis" text,
	"background" jsonb
);
--> statement-breakpoint
CREATE TABLE "regrouped" (
	"repo_id" integer NOT NULL,
	"failure_id" bigint NOT NULL,
	"method" text NOT NULL,
	"hash" text NOT NULL,
	"sighted" jsonb,
	CONSTRAINT "regrouped_repo_id_failure_id_pk" PRIMARY KEY("repo_id","failure_id")
);
--> statement-breakpoint
ALTER TABLE "fingerprints" ADD COLUMN "sole_author" text;--> statement-breakpoint
ALTER TABLE "fingerprints" ADD COLUMN "commits" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "groupings" ADD COLUMN "upgraded_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "feeds" ADD COLUMN "owed_since" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "repos" ADD COLUMN "first_name" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "file_count" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "explanations" ADD CONSTRAINT "explanations_failure_id_failures_id_fk" FOREIGN KEY ("failure_id") REFERENCES "public"."failures"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flake_backgrounds" ADD CONSTRAINT "flake_backgrounds_flake_id_flakes_id_fk" FOREIGN KEY ("flake_id") REFERENCES "public"."flakes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "explanations_by_claim" ON "explanations" USING btree ("claimed_at");--> statement-breakpoint
-- Of a run that is already stored, only its log is known to have been there.
UPDATE "runs" SET "file_count" = 1
WHERE "result" IN ('success', 'failure') AND NOT "warnings" @> '["the run has no build log"]';--> statement-breakpoint
-- A run that was dated in the future is placed when it was heard of.
WITH "misdated" AS (
	UPDATE "runs" SET "started_at" = least("started_at", "discovered_at"), "finished_at" = least("started_at", "discovered_at")
	WHERE "finished_at" > "ingested_at" + interval '1 day' RETURNING "id", "started_at"
), "moved" AS (
	UPDATE "failures" SET "started_at" = "misdated"."started_at" FROM "misdated" WHERE "run_id" = "misdated"."id" RETURNING "flake_id"
)
UPDATE "flakes" SET "dirty" = "dirty" + 1 WHERE "id" IN (SELECT "flake_id" FROM "moved");--> statement-breakpoint
-- Flakes are grouped and judged by new rules, which must open and close nothing by themselves.
UPDATE "groupings" SET "upgraded_at" = (
	SELECT max("started_at") FROM "runs" WHERE "runs"."repo_id" = "groupings"."repo_id" AND "state" = 'ingested'
);--> statement-breakpoint
UPDATE "flakes" SET "dirty" = "dirty" + 1, "judgement" = "judgement" || '{"awaitsFailure": true}' WHERE "merged_into" IS NULL;
