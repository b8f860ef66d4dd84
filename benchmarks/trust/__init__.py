"""Seeded random problems, each judged against an answer that uses none of surefit's logic."""
