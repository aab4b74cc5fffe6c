ALTER TABLE "flakes" ADD COLUMN "regrouped_after" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "groupings" DROP COLUMN "upgraded_at";--> statement-breakpoint
UPDATE "flakes" SET "judgement" = "judgement" - 'awaitsFailure' WHERE "judgement" ? 'awaitsFailure';
