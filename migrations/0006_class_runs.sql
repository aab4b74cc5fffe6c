ALTER TABLE "runs" ADD COLUMN "class" text;--> statement-breakpoint
-- Of a run that is already stored, the class is known only where its result or its counts tell it.
UPDATE "runs" SET "class" = CASE
	WHEN "result" = 'aborted' THEN 'aborted'
	WHEN "result" = 'error' THEN 'infrastructure'
	WHEN "result" = 'conflict' THEN 'setup'
	WHEN ("counts"->>'failed')::numeric > 0 AND ("counts"->>'passed')::numeric > 0 THEN 'tests'
END WHERE "result" <> 'success';
