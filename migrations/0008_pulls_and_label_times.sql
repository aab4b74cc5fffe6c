CREATE TABLE "pulls" (
	"repo_id" integer NOT NULL,
	"number" integer NOT NULL,
	"cites" text[] NOT NULL,
	"fixes" text[] NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL,
	"closed_at" timestamp with time zone,
	CONSTRAINT "pulls_repo_id_number_pk" PRIMARY KEY("repo_id","number")
);
--> statement-breakpoint
ALTER TABLE "tracker_issues" ADD COLUMN "label_times" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "pulls" ADD CONSTRAINT "pulls_repo_id_repos_id_fk" FOREIGN KEY ("repo_id") REFERENCES "public"."repos"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "pulls_open" ON "pulls" USING btree ("repo_id") WHERE "pulls"."closed_at" is null;