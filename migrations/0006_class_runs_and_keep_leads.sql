CREATE TABLE "leads" (
	"repo_id" integer PRIMARY KEY NOT NULL,
	"by_follower" jsonb NOT NULL
);
--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "class" text;--> statement-breakpoint
ALTER TABLE "leads" ADD CONSTRAINT "leads_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "runs_by_branch" ON "runs" USING btree ("branch","repo_id");--> statement-breakpoint
-- Of a run that is already stored, the class is known only where its result or its counts tell it.
UPDATE "runs" SET "class" = CASE
	WHEN "result" = 'aborted' THEN 'aborted'
	WHEN "result" = 'error' THEN 'infrastructure'
	WHEN "result" = 'conflict' THEN 'setup'
	WHEN ("counts"->>'failed')::numeric > 0 AND ("counts"->>'passed')::numeric > 0 THEN 'tests'
END WHERE "result" <> 'success';
