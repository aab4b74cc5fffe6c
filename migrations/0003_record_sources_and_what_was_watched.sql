CREATE TABLE "feeds" (
	"source" text DEFAULT 'prow' NOT NULL,
	"name" text NOT NULL,
	"repo" text,
	"place" text DEFAULT '' NOT NULL,
	"found" boolean DEFAULT true NOT NULL,
	"asked_at" timestamp with time zone,
	"polled_at" timestamp with time zone,
	"cursor" text,
	"listed_since" timestamp with time zone,
	"listed_until" timestamp with time zone,
	CONSTRAINT "feeds_identity" PRIMARY KEY("name","source")
);
--> statement-breakpoint
DROP TABLE "job_searches" CASCADE;--> statement-breakpoint
DROP INDEX "runs_identity";--> statement-breakpoint
ALTER TABLE "dropped_runs" DROP CONSTRAINT "dropped_runs_job_build_pk";--> statement-breakpoint
ALTER TABLE "jobs" DROP CONSTRAINT "jobs_pkey";--> statement-breakpoint
ALTER TABLE "dropped_runs" ADD COLUMN "source" text DEFAULT 'prow' NOT NULL;--> statement-breakpoint
ALTER TABLE "repos" ADD COLUMN "access" text DEFAULT 'public' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "source" text DEFAULT 'prow' NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "feed" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "source" text DEFAULT 'prow' NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "skipped_set_id" integer;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "incomplete" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "unsampled" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD CONSTRAINT "runs_skipped_set_id_test_sets_id_fk" FOREIGN KEY ("skipped_set_id") REFERENCES "public"."test_sets"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "runs_by_skipped_set" ON "runs" USING btree ("skipped_set_id","started_at") WHERE "runs"."skipped_set_id" is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "runs_identity" ON "runs" USING btree ("job","build","source");--> statement-breakpoint
ALTER TABLE "dropped_runs" ADD CONSTRAINT "dropped_runs_identity" PRIMARY KEY("job","build","source");--> statement-breakpoint
ALTER TABLE "jobs" ADD CONSTRAINT "jobs_identity" PRIMARY KEY("name","source");--> statement-breakpoint
-- A poll looked over the 14 days before it. That the job was there to be found is known only up to its last run.
INSERT INTO "feeds" ("name", "repo", "polled_at", "listed_since", "listed_until")
SELECT "jobs"."name", "repos"."name", "polled_at", "polled_at" - interval '14 days', least("polled_at", "last_run")
FROM "jobs" JOIN "repos" ON "repos"."id" = "jobs"."repo_id",
	LATERAL (SELECT max("started_at") AS "last_run" FROM "runs" WHERE "job" = "jobs"."name") AS "latest"
WHERE "polled_at" IS NOT NULL AND "last_run" >= "polled_at" - interval '14 days';--> statement-breakpoint
UPDATE "repos" SET "access" = 'unknown';--> statement-breakpoint
UPDATE "runs" SET "incomplete" = true
WHERE "warnings"::text ~ 'read only \d+ of|was refused|cut off or|are left out';--> statement-breakpoint
-- Runs that were given up for a fault are tried again.
UPDATE "runs" SET "due_at" = "discovered_at"
WHERE "state" = 'abandoned' AND "reason" NOT IN ('the bucket holds nothing of this run', 'the run never finished');--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "polled_at";--> statement-breakpoint
ALTER TABLE "jobs" DROP COLUMN "poll_cursor";