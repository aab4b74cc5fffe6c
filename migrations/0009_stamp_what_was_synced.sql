CREATE TABLE "stamps" (
	"name" text PRIMARY KEY NOT NULL,
	"stamp" text NOT NULL,
	"taken_at" timestamp with time zone NOT NULL
);
