ALTER TABLE "filings" ADD COLUMN "waiting_since" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "flake_issues" ADD COLUMN "held_fix" text;--> statement-breakpoint
ALTER TABLE "tracker_issues" ADD COLUMN "is_board" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "tracker_issues" ADD COLUMN "splits" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "tracker_issues" ADD COLUMN "are_commands_read" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "trackers" ADD COLUMN "board" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
CREATE INDEX "tracker_issues_split" ON "tracker_issues" USING btree ("tracker") WHERE "tracker_issues"."splits" <> '[]';