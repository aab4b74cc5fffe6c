CREATE TABLE "passed_tests" (
	"run_id" bigint NOT NULL,
	"test_id" integer NOT NULL,
	"summary" jsonb NOT NULL,
	CONSTRAINT "passed_tests_run_id_test_id_pk" PRIMARY KEY("run_id","test_id")
);
--> statement-breakpoint
ALTER TABLE "explanations" ADD COLUMN "lacks_baseline" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "passed_tests" ADD CONSTRAINT "passed_tests_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "public"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "passed_tests" ADD CONSTRAINT "passed_tests_test_id_tests_id_fk" FOREIGN KEY ("test_id") REFERENCES "public"."tests"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "passed_tests_by_test" ON "passed_tests" USING btree ("test_id");