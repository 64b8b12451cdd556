"""The online support vector machine."""
