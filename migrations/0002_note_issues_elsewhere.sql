ALTER TABLE "flakes" ADD COLUMN "external_issue" text;--> statement-breakpoint
ALTER TABLE "flakes" ADD COLUMN "upstream" jsonb;