ALTER TABLE "tracker_issues" ADD COLUMN "labels" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "tracker_issues" ADD COLUMN "assignees" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "trackers" ADD COLUMN "is_private" boolean;--> statement-breakpoint
ALTER TABLE "tracker_issues" DROP COLUMN "assigned";--> statement-breakpoint
-- The next sync lists every issue again before it decides anything, which fills the new columns.
UPDATE "trackers" SET "listed_through" = NULL, "resume" = NULL;
