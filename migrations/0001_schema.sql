CREATE TABLE "chores" (
	"name" text PRIMARY KEY NOT NULL,
	"first_ran_at" timestamp with time zone NOT NULL,
	"ran_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "fingerprints" (
	"repo_id" integer NOT NULL,
	"hash" text NOT NULL,
	"test_key" text,
	"cause_key" text,
	"content" jsonb NOT NULL,
	"flake_id" text NOT NULL,
	CONSTRAINT "fingerprints_repo_id_hash_pk" PRIMARY KEY("repo_id","hash")
);
--> statement-breakpoint
CREATE TABLE "groupings" (
	"repo_id" integer PRIMARY KEY NOT NULL,
	"method" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "merges" (
	"flake_id" text PRIMARY KEY NOT NULL,
	"into_id" text NOT NULL,
	"reason" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "flakes" (
	"id" text PRIMARY KEY NOT NULL,
	"repo_id" integer NOT NULL,
	"kind" text NOT NULL,
	"merged_into" text,
	"rule_issue" integer,
	"dirty" integer DEFAULT 1 NOT NULL,
	"verdict" text,
	"title" text DEFAULT '' NOT NULL,
	"rank" double precision DEFAULT 0 NOT NULL,
	"prs_blocked" integer DEFAULT 0 NOT NULL,
	"first_seen" timestamp with time zone,
	"last_seen" timestamp with time zone,
	"judged_at" timestamp with time zone,
	"judgement" jsonb,
	"watched_jobs" text[]
);
--> statement-breakpoint
CREATE TABLE "filings" (
	"flake_id" text NOT NULL,
	"tracker" text NOT NULL,
	"intent" jsonb,
	"note" text,
	"unmatched" text,
	"setback" jsonb,
	CONSTRAINT "filings_flake_id_tracker_pk" PRIMARY KEY("flake_id","tracker")
);
--> statement-breakpoint
CREATE TABLE "flake_issues" (
	"flake_id" text NOT NULL,
	"tracker" text NOT NULL,
	"number" integer NOT NULL,
	"origin" text NOT NULL,
	"duplicate" integer,
	"merged_flake" text,
	"retired" text,
	"tied_at" timestamp with time zone NOT NULL,
	"written" jsonb,
	"comment_id" bigint,
	"owed" jsonb,
	"closed_after" timestamp with time zone,
	"cannot_reopen" boolean DEFAULT false NOT NULL,
	"recurred_at" timestamp with time zone,
	"backports_asked" text[] DEFAULT '{}' NOT NULL,
	"needs_backport" text[] DEFAULT '{}' NOT NULL,
	CONSTRAINT "flake_issues_flake_id_tracker_number_pk" PRIMARY KEY("flake_id","tracker","number")
);
--> statement-breakpoint
CREATE TABLE "pull_comments" (
	"repo_id" integer NOT NULL,
	"pr" integer NOT NULL,
	"comment_id" bigint,
	"digest" text,
	"stamp" text,
	"retry_at" timestamp with time zone,
	CONSTRAINT "pull_comments_repo_id_pr_pk" PRIMARY KEY("repo_id","pr")
);
--> statement-breakpoint
CREATE TABLE "tracker_issues" (
	"tracker" text NOT NULL,
	"number" integer NOT NULL,
	"title" text NOT NULL,
	"body" text NOT NULL,
	"author" text,
	"opened_for" text,
	"state" text NOT NULL,
	"locked" boolean NOT NULL,
	"assigned" boolean NOT NULL,
	"comments" integer NOT NULL,
	"spent_comments" integer NOT NULL,
	"spoken_at" timestamp with time zone,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL,
	"closed_at" timestamp with time zone,
	"closing" jsonb,
	"fix" jsonb,
	"moved_to" jsonb,
	"gone" text,
	"read_at" timestamp with time zone NOT NULL,
	CONSTRAINT "tracker_issues_tracker_number_pk" PRIMARY KEY("tracker","number")
);
--> statement-breakpoint
CREATE TABLE "trackers" (
	"name" text PRIMARY KEY NOT NULL,
	"lease_holder" text,
	"lease_until" timestamp with time zone,
	"hints" integer[] DEFAULT '{}' NOT NULL,
	"complete" boolean DEFAULT false NOT NULL,
	"listed_through" timestamp with time zone,
	"resume" jsonb,
	"highest_number" integer DEFAULT 0 NOT NULL,
	"revision" integer DEFAULT 0 NOT NULL,
	"last_write_at" timestamp with time zone,
	"hour_started_at" timestamp with time zone,
	"writes_this_hour" integer DEFAULT 0 NOT NULL,
	"blocked_until" timestamp with time zone,
	"failed_passes" integer DEFAULT 0 NOT NULL,
	"synced_at" timestamp with time zone,
	"error" text
);
--> statement-breakpoint
CREATE TABLE "dropped_runs" (
	"job" text NOT NULL,
	"build" text NOT NULL,
	"scope" text NOT NULL,
	"dropped_at" timestamp with time zone NOT NULL,
	CONSTRAINT "dropped_runs_job_build_pk" PRIMARY KEY("job","build")
);
--> statement-breakpoint
CREATE TABLE "job_searches" (
	"prefix" text PRIMARY KEY NOT NULL,
	"searched_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "repos" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "repos_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"name" text NOT NULL,
	CONSTRAINT "repos_name_unique" UNIQUE("name")
);
--> statement-breakpoint
CREATE TABLE "failures" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "failures_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"run_id" bigint NOT NULL,
	"repo_id" integer NOT NULL,
	"test_id" integer,
	"flake_id" text,
	"fingerprint" text NOT NULL,
	"status" text NOT NULL,
	"started_at" timestamp with time zone NOT NULL,
	"suite" text,
	"location" text,
	"message" text NOT NULL,
	"details" jsonb
);
--> statement-breakpoint
CREATE TABLE "jobs" (
	"name" text PRIMARY KEY NOT NULL,
	"repo_id" integer,
	"polled_at" timestamp with time zone,
	"poll_cursor" text
);
--> statement-breakpoint
CREATE TABLE "runs" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "runs_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"job" text NOT NULL,
	"build" text NOT NULL,
	"bucket" text NOT NULL,
	"path" text NOT NULL,
	"state" text DEFAULT 'pending' NOT NULL,
	"reason" text,
	"attempts" integer DEFAULT 0 NOT NULL,
	"discovered_at" timestamp with time zone NOT NULL,
	"due_at" timestamp with time zone,
	"hinted_at" timestamp with time zone,
	"claimed_at" timestamp with time zone,
	"reading_since" timestamp with time zone,
	"ingested_at" timestamp with time zone,
	"digest" text,
	"repo_id" integer,
	"started_at" timestamp with time zone NOT NULL,
	"finished_at" timestamp with time zone,
	"type" text,
	"result" text,
	"branch" text,
	"base" text,
	"pulls" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"pr" integer,
	"heads" text,
	"rerun_command" text,
	"set_id" integer,
	"counts" jsonb,
	"unnamed_passes" integer DEFAULT 0 NOT NULL,
	"warnings" jsonb DEFAULT '[]'::jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "test_sets" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "test_sets_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"repo_id" integer NOT NULL,
	"hash" text NOT NULL,
	"test_ids" integer[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tests" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tests_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"repo_id" integer NOT NULL,
	"name" text NOT NULL,
	"scope" text NOT NULL,
	"suite" text
);
--> statement-breakpoint
ALTER TABLE "fingerprints" ADD CONSTRAINT "fingerprints_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "fingerprints" ADD CONSTRAINT "fingerprints_flake_id_flakes_id_fk" FOREIGN KEY ("flake_id") REFERENCES "public"."flakes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "groupings" ADD CONSTRAINT "groupings_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "merges" ADD CONSTRAINT "merges_flake_id_flakes_id_fk" FOREIGN KEY ("flake_id") REFERENCES "public"."flakes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "merges" ADD CONSTRAINT "merges_into_id_flakes_id_fk" FOREIGN KEY ("into_id") REFERENCES "public"."flakes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flakes" ADD CONSTRAINT "flakes_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "filings" ADD CONSTRAINT "filings_flake_id_flakes_id_fk" FOREIGN KEY ("flake_id") REFERENCES "public"."flakes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "flake_issues" ADD CONSTRAINT "flake_issues_flake_id_flakes_id_fk" FOREIGN KEY ("flake_id") REFERENCES "public"."flakes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "pull_comments" ADD CONSTRAINT "pull_comments_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "failures" ADD CONSTRAINT "failures_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "public"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "failures" ADD CONSTRAINT "failures_test_id_tests_id_fk" FOREIGN KEY ("test_id") REFERENCES "public"."tests"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "failures" ADD CONSTRAINT "failures_flake_id_flakes_id_fk" FOREIGN KEY ("flake_id") REFERENCES "public"."flakes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "jobs" ADD CONSTRAINT "jobs_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runs" ADD CONSTRAINT "runs_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "runs" ADD CONSTRAINT "runs_set_id_test_sets_id_fk" FOREIGN KEY ("set_id") REFERENCES "public"."test_sets"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "test_sets" ADD CONSTRAINT "test_sets_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tests" ADD CONSTRAINT "tests_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "fingerprints_by_test" ON "fingerprints" USING btree ("repo_id","test_key") WHERE "fingerprints"."test_key" is not null;--> statement-breakpoint
CREATE INDEX "fingerprints_by_cause" ON "fingerprints" USING btree ("repo_id","cause_key") WHERE "fingerprints"."cause_key" is not null;--> statement-breakpoint
CREATE INDEX "fingerprints_by_flake" ON "fingerprints" USING btree ("flake_id");--> statement-breakpoint
CREATE INDEX "merges_by_target" ON "merges" USING btree ("into_id");--> statement-breakpoint
CREATE INDEX "flakes_by_rank" ON "flakes" USING btree ("repo_id","rank","id");--> statement-breakpoint
CREATE INDEX "flakes_all_by_rank" ON "flakes" USING btree ("rank","id");--> statement-breakpoint
CREATE INDEX "flakes_by_verdict" ON "flakes" USING btree ("verdict","rank","id");--> statement-breakpoint
CREATE INDEX "flakes_by_verdict_count" ON "flakes" USING btree ("repo_id","verdict") WHERE "flakes"."merged_into" is null;--> statement-breakpoint
CREATE INDEX "flakes_by_last_seen" ON "flakes" USING btree ("last_seen","id");--> statement-breakpoint
CREATE INDEX "flakes_by_first_seen" ON "flakes" USING btree ("first_seen","id");--> statement-breakpoint
CREATE INDEX "flakes_by_prs_blocked" ON "flakes" USING btree ("prs_blocked","id");--> statement-breakpoint
CREATE INDEX "flakes_search" ON "flakes" USING gin ("title" gin_trgm_ops);--> statement-breakpoint
CREATE INDEX "flakes_watching" ON "flakes" USING gin ("watched_jobs") WITH (fastupdate=false) WHERE "flakes"."watched_jobs" is not null;--> statement-breakpoint
CREATE INDEX "flakes_dirty" ON "flakes" USING btree ("repo_id") WHERE "flakes"."dirty" > 0;--> statement-breakpoint
CREATE INDEX "flakes_merged" ON "flakes" USING btree ("merged_into") WHERE "flakes"."merged_into" is not null;--> statement-breakpoint
CREATE INDEX "flake_issues_by_issue" ON "flake_issues" USING btree ("tracker","number");--> statement-breakpoint
CREATE INDEX "tracker_issues_ours" ON "tracker_issues" USING btree ("tracker","opened_for") WHERE "tracker_issues"."opened_for" is not null;--> statement-breakpoint
CREATE INDEX "failures_by_run" ON "failures" USING btree ("run_id","test_id");--> statement-breakpoint
CREATE INDEX "failures_by_flake" ON "failures" USING btree ("flake_id","started_at","id");--> statement-breakpoint
CREATE INDEX "failures_by_test" ON "failures" USING btree ("test_id","started_at","id");--> statement-breakpoint
CREATE INDEX "failures_by_repo" ON "failures" USING btree ("repo_id","started_at","id");--> statement-breakpoint
CREATE INDEX "failures_by_time" ON "failures" USING btree ("started_at","id");--> statement-breakpoint
CREATE INDEX "failures_flaked" ON "failures" USING btree ("started_at","id") WHERE "failures"."status" = 'flaked';--> statement-breakpoint
CREATE INDEX "failures_search" ON "failures" USING gin ("message" gin_trgm_ops) WITH (gin_pending_list_limit=256);--> statement-breakpoint
CREATE UNIQUE INDEX "runs_identity" ON "runs" USING btree ("job","build");--> statement-breakpoint
CREATE INDEX "runs_by_job" ON "runs" USING btree ("job","started_at","id");--> statement-breakpoint
CREATE INDEX "runs_by_repo" ON "runs" USING btree ("repo_id","started_at","id");--> statement-breakpoint
CREATE INDEX "runs_by_time" ON "runs" USING btree ("started_at","id");--> statement-breakpoint
CREATE INDEX "runs_by_pr" ON "runs" USING btree ("repo_id","pr") WHERE "runs"."pr" is not null;--> statement-breakpoint
CREATE INDEX "runs_not_green" ON "runs" USING btree ("result","started_at","id") WHERE "runs"."result" <> 'success';--> statement-breakpoint
CREATE INDEX "runs_by_set" ON "runs" USING btree ("set_id","started_at");--> statement-breakpoint
CREATE INDEX "runs_unfinished" ON "runs" USING btree ("state","started_at") WHERE "runs"."state" <> 'ingested';--> statement-breakpoint
CREATE INDEX "runs_due" ON "runs" USING btree ("due_at") WHERE "runs"."due_at" is not null;--> statement-breakpoint
CREATE INDEX "runs_by_ingest" ON "runs" USING btree ("ingested_at");--> statement-breakpoint
CREATE UNIQUE INDEX "test_sets_hash" ON "test_sets" USING btree ("repo_id","hash");--> statement-breakpoint
CREATE INDEX "test_sets_members" ON "test_sets" USING gin ("test_ids") WITH (gin_pending_list_limit=256);--> statement-breakpoint
CREATE UNIQUE INDEX "tests_identity" ON "tests" USING btree ("repo_id",md5("name"),md5("scope"));--> statement-breakpoint
CREATE INDEX "tests_search" ON "tests" USING gin ("name" gin_trgm_ops) WITH (gin_pending_list_limit=256);